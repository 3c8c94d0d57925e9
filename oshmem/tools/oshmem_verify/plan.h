/* Which trials make up the check of one operation on one group. */
#ifndef OSHMEM_VERIFY_PLAN_H
#define OSHMEM_VERIFY_PLAN_H

#include "trial.h"

/* By how much a buffer may outgrow max_bytes, for each member. */
#define PLAN_SLACK 256

typedef struct plan {
    bool quick;
    size_t max_bytes;
    uint64_t seed;
} plan_t;

/* Collective on the scene's members. Returns how many calls each made. */
uint64_t plan_run(const plan_t *plan, const scene_t *scene, tsr_coll_op_t op);

#endif
