/* Where older programs look for <shmemx.h>. */
#include "../shmemx.h"
