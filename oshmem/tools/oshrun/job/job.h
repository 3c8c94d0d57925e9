/* Runs a job on this node, decides when it is over and why, and ends what remains of it. */
#ifndef OSHRUN_JOB_H
#define OSHRUN_JOB_H

#include "oshmem/tools/oshrun/cmdline/options.h"

/* Returns the job's exit status. Every program has its count of PEs. */
int job_run(const struct options *options);

#endif
