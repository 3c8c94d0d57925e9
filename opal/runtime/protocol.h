/* What launcher.c needs of a way to talk to a launcher. Failures are fatal. */
#ifndef OPAL_RUNTIME_PROTOCOL_H
#define OPAL_RUNTIME_PROTOCOL_H

#include "opal/runtime/launcher.h"

/* Each shmem_init begins a `round` with keys of its own. */
typedef struct tsr_protocol {
    void (*connect)(tsr_placement_t *placement, tsr_manner_t *manner);
    void (*announce)(bool active); /* optional: a round begins or has ended */
    void (*put)(unsigned round, const char *key, const void *data, size_t bytes);
    /* For free(), or NULL. Any thread may call it, also during `leave`. */
    void *(*get)(unsigned round, int pe, const char *key, size_t *bytes);
    void (*wire_up)(void);
    void (*leave)(void); /* a barrier that waits with tsr_wait_step */
    /* With `for_all`, even if an MPI library still uses the link. */
    void (*disconnect)(bool for_all);
    void (*abort)(int status, const char *reason);
} tsr_protocol_t;

extern const tsr_protocol_t tsr_pmix_protocol;

/* PMI-1 or PMI-2, or NULL if neither can reach this launcher. */
const tsr_protocol_t *tsr_pmi_protocol(void);

bool tsr_launcher_is_slurm_pmix(const char *job);

/* Ends the job if the environment shows a launcher of several PEs. */
void tsr_launcher_require_alone(void);

#endif
