/* Tessera SDK: the data that PEs exchange at start-up. <tessera/spml.h> includes this. */
#ifndef TESSERA_PUBLISH_H
#define TESSERA_PUBLISH_H

#include <tessera/base.h>

/* What a PE publishes in a transport's `publish`, any PE may look up from `attach` on. The result
 * is for free(). A missing key is fatal. */
TSR_EXPORT void tsr_publish(const char *key, const void *data, size_t bytes);
TSR_EXPORT void *tsr_lookup(int pe, const char *key, size_t *bytes);

#endif
