/* Lists of processors, as --cpu-set and a rank file write them. The numbers are hwloc's logical
 * ones among those that oshrun may use, as in Open MPI. */
#ifndef OSHRUN_PROCESSORS_H
#define OSHRUN_PROCESSORS_H

#include "oshmem/tools/oshrun/cmdline/binding.h"

/* Reads [PACKAGES:]CORES[;...], where each list is * or as 0,2-3. `where` is for messages. The
 * caller frees the result. */
hwloc_cpuset_t processors_parse(const struct binding_policy *policy, const char *where,
                                const char *text);

/* Narrows the machine to --cpu-set, if that was given. */
void processors_restrict(const struct binding_policy *policy);

#endif
