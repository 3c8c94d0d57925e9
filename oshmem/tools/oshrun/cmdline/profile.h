/* --profile and --trace. */
#ifndef OSHRUN_PROFILE_H
#define OSHRUN_PROFILE_H

#include "oshmem/tools/oshrun/cmdline/options.h"

/* Checks the folder and gives the PEs the profiler. It then returns in a child, which runs the job
 * or hands it over. The parent stays, to merge what the PEs leave if the job ends early. */
void profile_prepare(struct options *options);

#endif
