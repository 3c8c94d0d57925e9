/* The check of the record exchange, whose counts and buffers are unlike the other operations'. */
#ifndef OSHMEM_VERIFY_RECORDS_H
#define OSHMEM_VERIFY_RECORDS_H

#include "plan.h"

/* Collective on the scene's members, who form a team. Returns how many calls each made. */
uint64_t records_run(const plan_t *plan, const scene_t *scene);

#endif
