/* Says oshrun's options in another launcher's words. All translations append to `command`. */
#ifndef OSHRUN_TRANSLATE_H
#define OSHRUN_TRANSLATE_H

#include "oshmem/tools/oshrun/cmdline/hosts.h"
#include "oshmem/tools/oshrun/cmdline/options.h"

enum dialect {
    DIALECT_ORTE,   /* known to be the mpirun of Open MPI 4 or earlier */
    DIALECT_MPIRUN, /* any other mpirun */
    DIALECT_PRTERUN,
};

void translate_for_mpirun(struct words *command, const struct options *options,
                          const struct hosts *hosts, enum dialect dialect);

/* What srun has no words for in this job, or NULL. */
const char *translate_srun_obstacle(const struct options *options);

/* This also sets variables, since srun passes its environment on. */
void translate_for_srun(struct words *command, const struct options *options,
                        const struct hosts *hosts);

/* For MPICH's mpiexec, which also passes its environment on. */
void translate_for_hydra(struct words *command, const struct options *options,
                         const struct hosts *hosts);

#endif
