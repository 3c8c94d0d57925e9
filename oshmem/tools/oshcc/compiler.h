/* Running the compiler. */
#ifndef OSHCC_COMPILER_H
#define OSHCC_COMPILER_H

#include "oshmem/tools/oshcc/words.h"

/* Returns its exit status, or dies of its signal. `remedy` is for one that cannot be run. */
int compiler_run(const struct words *command, const char *remedy);

/* For a command that has failed: whether it cannot find MPI's header or module. */
bool compiler_lacks_mpi(const struct words *command);

#endif
