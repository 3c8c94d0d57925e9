/* Keeps mlockall from filling what is only reserved: the unused heap, work memory, and the mappings
 * of other PEs. Those are locked as they are touched. */
#ifndef OPAL_PROCESS_MEMLOCK_H
#define OPAL_PROCESS_MEMLOCK_H

#include <tessera/base.h>

/* Around the making of such mappings, in case the program has asked for MCL_FUTURE. */
void tsr_memlock_defer(void);
void tsr_memlock_resume(void);

/* Reserved memory is now the program's: it is locked if a new mapping would be. */
void tsr_memlock_as_new(char *base, size_t size);

#endif
