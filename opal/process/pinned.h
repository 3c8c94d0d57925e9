/* The one rule for pinned pages, and the only calls that take a page from under a shared mapping.
 * Each leaves alone what <tessera/pin.h> has been told of. Any thread may call them. */
#ifndef OPAL_PROCESS_PINNED_H
#define OPAL_PROCESS_PINNED_H

#include <tessera/pin.h>

/* Makes whole pages read as zeros, and gives those that are not pinned back to the system. If
 * false, as when the program has locked its memory, they hold anything. */
bool tsr_pages_discard(char *pages, size_t bytes);

/* Replaces pages by huge ones. Returns 0 or an error number, which is EAGAIN if any is pinned. */
int tsr_pages_collapse(char *pages, size_t bytes);

/* Around a use of SEEK_DATA and SEEK_HOLE. Before Linux 6.4, they take pages that are being
 * replaced for a hole. It also keeps the areas (area.h) as they are, and blocks signals. */
void tsr_pages_hold(void);
void tsr_pages_resume(void);

#endif
