/* Moves the program's writable data into a file that other processes can map, at the same
 * addresses. Each region that has moved is an area (area.h). */
#ifndef OPAL_PROCESS_REMAP_H
#define OPAL_PROCESS_REMAP_H

#include <tessera/base.h>

/* Moves those regions of tsr_executable() that have not moved yet, where that is safe, unless the
 * caller has an `objection`. `loading` says that this is the library's constructor. */
void tsr_remap(const char *objection, bool loading);

/* Why some data was not moved, or NULL if all was. */
const char *tsr_remap_obstacle(void);

/* Whether that is news to the user, who has not asked for it by a parameter or a tool. */
bool tsr_remap_failed(void);

#endif
