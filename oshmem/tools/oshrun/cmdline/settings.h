/* How --mca and --tune reach the library: as environment variables, under any launcher. */
#ifndef OSHRUN_SETTINGS_H
#define OSHRUN_SETTINGS_H

#include "oshmem/tools/oshrun/cmdline/options.h"

/* Puts the parameters in oshrun's own environment, and takes them out of the reach of -x. */
void settings_export(struct options *options);

/* UCX's atomics need its transport, which a job on one host does not load. Open MPI has no other,
 * so its users name only the atomics: this adds the transport, unless they have chosen one. */
void settings_fit_one_host(void);

#endif
