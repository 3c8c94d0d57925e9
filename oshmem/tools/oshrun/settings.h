/* How --mca and --tune reach the library: as environment variables, under any launcher. */
#ifndef OSHRUN_SETTINGS_H
#define OSHRUN_SETTINGS_H

#include "options.h"

/* Whether a parameter belongs to Tessera and not to Open MPI or its launcher. */
bool settings_is_ours(const char *name);

/* Puts the parameters in oshrun's own environment. */
void settings_export(const struct options *options);

#endif
