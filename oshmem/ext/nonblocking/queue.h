/* Non-blocking collectives. The core checks a call as it does a blocking one, and leaves it here.
 */
#ifndef OSHMEM_EXT_NONBLOCKING_QUEUE_H
#define OSHMEM_EXT_NONBLOCKING_QUEUE_H

#include "oshmem/core/group/collective.h"
#include "oshmem/ext/request/handle.h"

/* In place of TSR_TEAM. */
#define TSR_TEAM_LATER(handle, result)                                                             \
    (&(const tsr_members_t){.team = (handle), .defer = tsr_queue_add, .request = (result)})

void tsr_queue_add(tsr_group_t *team, const tsr_coll_t *call, void **request);

/* Returns whether the collective is over, which with `block` it is. */
bool tsr_queue_complete(const char *routine, tsr_request_t request, bool block);

#endif
