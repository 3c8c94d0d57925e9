/* Puts Tessera's tools in front of a program. */
#ifndef OSHMEM_TOOLS_OSHRUN_CMDLINE_PRELOAD_H
#define OSHMEM_TOOLS_OSHRUN_CMDLINE_PRELOAD_H

#include "oshmem/tools/oshrun/cmdline/options.h"

/* `file` is in the installation's library folder. */
void preload(struct words *exports, const char *file);

/* The library preloads the checker itself, but Python loads the library too late for that. */
void preload_for_python(struct options *options);

#endif
