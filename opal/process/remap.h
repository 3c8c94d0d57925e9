/* Moves the executable's writable data into a file that other processes can map, at the same
 * addresses, and gives a forked child a private copy again. */
#ifndef OPAL_PROCESS_REMAP_H
#define OPAL_PROCESS_REMAP_H

#include <tessera/base.h>

/* For the library's constructor. Does nothing where that is not safe. */
void tsr_remap(void);

/* The file that holds a region of tsr_executable(), and where; -1 if it was not moved. */
int tsr_remap_file(int region, size_t *offset);

/* Why the data was not moved, or NULL if it was. */
const char *tsr_remap_obstacle(void);

#endif
