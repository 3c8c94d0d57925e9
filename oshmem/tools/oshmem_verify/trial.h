/* Makes one call and checks it. A wrong result is described and ends the job with status 1. */
#ifndef OSHMEM_VERIFY_TRIAL_H
#define OSHMEM_VERIFY_TRIAL_H

#include "model.h"

/* Where trials take place. */
typedef struct scene {
    members_t members;
    const char *shape;
    const tsr_candidate_t *candidate; /* NULL: whatever the selection chooses */
    uint64_t number;                  /* rises from scene to scene, alike on all PEs */
} scene_t;

/* Collective on the world. No buffer of a trial may span more than `max_bytes`. */
void trials_start(size_t max_bytes);
void trials_stop(void);

/* Members do not synchronise around a trial, so a fast one is in the next while others are still
 * in this. `late` is a rank that dawdles first, or -1; a call that must synchronise is checked to
 * have waited for it. */
void trial_run(const scene_t *scene, const trial_t *trial, int late);

/* Describes what is wrong, and the call, and ends the job. */
_Noreturn void trial_fail(const scene_t *scene, const trial_t *trial, const char *format, ...)
    TSR_PRINTF(3, 4);

/* Collective: checks that the scene's rough reductions gave all members the same bits. */
void trials_compare(const scene_t *scene);

#endif
