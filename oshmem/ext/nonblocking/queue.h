/* Where non-blocking collectives wait, and the threads that run them. */
#ifndef OSHMEM_EXT_NONBLOCKING_QUEUE_H
#define OSHMEM_EXT_NONBLOCKING_QUEUE_H

#include "oshmem/ext/nonblocking/handle.h"

#include <tessera/scoll.h>

/* Takes a checked call, and sets `*request`. */
void tsr_queue_add(tsr_group_t *team, const tsr_coll_t *call, void **request);

/* Returns whether the collective is over, which with `block` it is. */
bool tsr_queue_complete(const char *routine, tsr_request_t request, bool block);

#endif
