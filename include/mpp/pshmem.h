/* Where older programs look for <pshmem.h>. */
#include "../pshmem.h"
