/* Who sends to whom. Each PE sends to the PE a fixed distance after it, so each also receives from
 * one. The distances are those at which the most pairs share no memory; rounds take them in turn.
 */
#ifndef OSHMEM_NETCHECK_RING_H
#define OSHMEM_NETCHECK_RING_H

typedef struct ring {
    int me, size;
    int to, from;
    int origin, target; /* one pair, across the network if any is, for checks that need just one */
} ring_t;

extern ring_t ring;

/* Collective. PE 0 prints which PEs the network is tested between. */
void ring_survey(void);

/* Collective. */
void ring_choose(unsigned round);

/* The PE that is `distance` after this one. The distance may be as low as -ring.size. */
int ring_after(int distance);

#endif
