/* Lists of processors, as --cpu-set and a rank file write them. The numbers are hwloc's logical
 * ones among those that oshrun may use, as in Open MPI. */
#ifndef OSHRUN_PROCESSORS_H
#define OSHRUN_PROCESSORS_H

#include "oshmem/tools/oshrun/cmdline/binding.h"

/* Checks the form [PACKAGES:]CORES[;...], where each list is * or as 0,2-3, and returns it with no
 * blanks, for free(). Open MPI would stop reading at one. `where` is for messages. */
char *processors_clean(const char *where, const char *text);

/* This host's processors for such a clean text. The caller frees them. */
hwloc_cpuset_t processors_parse(const struct binding_policy *policy, const char *where,
                                const char *text);

/* Open MPI 4 can fail without a word for a processor that does not exist. This host is only a hint
 * of what the others have, so what it lacks is a warning. Returns whether there was one. */
bool processors_warn(const struct binding_policy *policy, const char *where, const char *text);

/* Narrows the machine to --cpu-set, if that was given. */
void processors_restrict(const struct binding_policy *policy);

#endif
