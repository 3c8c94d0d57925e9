/* Tessera SDK: symmetric memory that a device has registered.
 *
 * A device keeps using the pages that it found, whatever is mapped there later. So the library
 * neither discards nor replaces a page while a transport has it pinned. Any thread may call these.
 */
#ifndef TESSERA_PIN_H
#define TESSERA_PIN_H

#include <tessera/base.h>

/* Before registering. */
TSR_EXPORT void tsr_pin(const void *base, size_t bytes);

/* After deregistering what was pinned with that `base`. Returns its size. */
TSR_EXPORT size_t tsr_unpin(const void *base);

#endif
