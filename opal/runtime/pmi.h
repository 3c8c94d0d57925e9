/* What pmi.c needs of a PMI client: a store of short texts, and a barrier. Failures are fatal. */
#ifndef OPAL_RUNTIME_PMI_H
#define OPAL_RUNTIME_PMI_H

#include "opal/runtime/launcher.h"

#define TSR_PMI_MAPPING "PMI_process_mapping"

typedef struct tsr_pmi_client {
    /* Sets the rank and the size, and returns the length that a value may have. */
    size_t (*connect)(tsr_placement_t *placement);
    void (*put)(const char *key, const char *value);
    /* For free(), or NULL. A `pe` of -1 asks for what the launcher itself says. */
    char *(*get)(int pe, const char *key);
    void (*barrier)(void); /* blocks; afterwards, earlier puts are visible */
    void (*disconnect)(bool for_all);
    void (*abort)(int status, const char *reason);
} tsr_pmi_client_t;

extern const tsr_pmi_client_t tsr_pmi1_client;

/* NULL if there is no libpmi2. Unless `load`, also if the process does not have it already. */
const tsr_pmi_client_t *tsr_pmi2_client(bool load);

typedef enum tsr_mpi_state {
    TSR_MPI_ABSENT,
    TSR_MPI_LOADED,
    TSR_MPI_RUNNING,
    TSR_MPI_FINALIZED
} tsr_mpi_state_t;

/* Of an MPI library in this process, which has the same launcher. */
tsr_mpi_state_t tsr_mpi_state(void);

/* Slurm's server answers only a task's first greeting. */
bool tsr_pmi_is_slurm(void);

#endif
