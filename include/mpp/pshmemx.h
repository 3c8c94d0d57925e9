/* Where older programs look for <pshmemx.h>. */
#include "../pshmemx.h"
