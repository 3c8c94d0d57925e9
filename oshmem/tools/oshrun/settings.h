/* How --mca and --tune reach the library: as environment variables, under any launcher. */
#ifndef OSHRUN_SETTINGS_H
#define OSHRUN_SETTINGS_H

#include "options.h"

/* Puts the parameters in oshrun's own environment. */
void settings_export(const struct options *options);

#endif
