/* Tessera SDK: groups of PEs, and messages between their members.
 * A team and an active set are both groups. One thread at a time uses a group. */
#ifndef TESSERA_GROUP_H
#define TESSERA_GROUP_H

#include <tessera/job.h>

/* Messages need no set-up and work over any transport. Buffers are any memory. Between two ranks
 * they arrive in order, and both sides must give the same length, which may be 0.
 *
 * A send of up to TSR_GROUP_EAGER bytes returns without its receiver, and is kept there until it
 * is wanted, so an algorithm that lets a sender run ahead must synchronise now and then. A longer
 * send waits for the matching receive. */
#define TSR_GROUP_EAGER 16384

TSR_EXPORT void tsr_group_send(tsr_group_t *group, int to, const void *data, size_t bytes);
TSR_EXPORT void tsr_group_recv(tsr_group_t *group, int from, void *data, size_t bytes);

/* Both at once, so that a ring or a pair cannot deadlock. The buffers must not overlap. */
TSR_EXPORT void tsr_group_sendrecv(tsr_group_t *group, int to, const void *out, size_t out_bytes,
                                   int from, void *in, size_t in_bytes);

/* How many sends this PE has made on all groups. */
TSR_EXPORT uint64_t tsr_group_sends(void);

/* A group of some of `parent`'s ranks, with collectives of its own. Only those ranks call it, all
 * with the same list. `tag`, from 1 to 15, tells apart one PE's subgroups of one parent, and a
 * subgroup may have subgroups but those may not. Freeing is collective too. */
TSR_EXPORT tsr_group_t *tsr_group_subset(const tsr_group_t *parent, unsigned tag, const int *ranks,
                                         int size);
TSR_EXPORT void tsr_group_free(tsr_group_t *group);

#endif
