/* Active sets: groups that a program names by their bounds in each call. */
#ifndef OSHMEM_CORE_GROUP_ACTIVE_SET_H
#define OSHMEM_CORE_GROUP_ACTIVE_SET_H

#include "oshmem/core/group/collective.h"

/* Checks the set and returns its group. The first use of a set is collective. With `idle`, the call
 * moves nothing, and pSync may be anything. */
tsr_group_t *tsr_active_set(const char *routine, const tsr_members_t *members, bool idle);

/* From now on, on all PEs alike, threads may use one set at once with different pSync arrays. */
void tsr_active_sets_allow_threads(void);

void tsr_active_sets_stop(void);

#endif
