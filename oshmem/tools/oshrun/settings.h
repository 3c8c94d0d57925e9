/* How --mca and --tune reach the library: as environment variables, under any launcher. */
#ifndef OSHRUN_SETTINGS_H
#define OSHRUN_SETTINGS_H

#include "options.h"

/* Puts the parameters in oshrun's own environment, and takes them out of the reach of -x. */
void settings_export(struct options *options);

#endif
