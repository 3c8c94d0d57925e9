/* Open MPI's rank file, whose lines give each PE a host and processors: rank 0=node1 slot=0:2-3 */
#ifndef OSHRUN_RANKFILE_H
#define OSHRUN_RANKFILE_H

#include "oshmem/tools/oshrun/cmdline/options.h"

/* Reads the file, if one was given, and gives the job its size and hosts if it lacks them. The file
 * is replaced by a clean copy for a hand-over. */
void rankfile_read(struct options *options);

/* For a hand-over: processors_warn for the first line that needs it. */
void rankfile_warn(const struct options *options);

/* For a job on this host: finds each PE's processors. */
void rankfile_bind(struct options *options);

#endif
