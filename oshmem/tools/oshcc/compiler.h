/* Running the compiler. */
#ifndef OSHCC_COMPILER_H
#define OSHCC_COMPILER_H

#include "oshmem/tools/oshcc/words.h"

/* Returns its exit status, or dies of its signal. `remedy` is for one that cannot be run. */
int compiler_run(const struct words *command, const char *remedy);

/* All that it prints, in English, when it only checks the syntax with these flags added. The caller
 * frees it. */
char *compiler_ask(const struct words *command, const char *flags);

/* Whether such messages say that MPI's header or module is missing. */
bool compiler_lacks_mpi(const char *messages);

#endif
