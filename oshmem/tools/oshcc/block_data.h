/* Which shmem.fh a Fortran command gets. The usual one has interfaces, which BLOCK DATA may not
 * hold. The one with only constants leaves undeclared functions their implicit types, and so wrong
 * results. The one with the functions' types lets no program declare them again. */
#ifndef OSHCC_BLOCK_DATA_H
#define OSHCC_BLOCK_DATA_H

#include "oshmem/tools/oshcc/words.h"

/* Below the include folder. */
#define FORTRAN_CONSTANTS "/tessera/fortran/constants"
#define FORTRAN_TYPES "/tessera/fortran/types"

bool block_data_is_in(const char *path);

/* For a command that has FORTRAN_CONSTANTS: whether it needs FORTRAN_TYPES instead. */
bool block_data_needs_types(const struct words *command, const char *incdir);

/* If the messages of a failed command come of the wrong header, says what to do. */
void block_data_advise(const char *messages, const char *incdir);

#endif
