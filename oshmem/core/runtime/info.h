/* What oshmem_info prints. It is in the library so that the library need export no data. Not part
 * of the SDK. */
#ifndef OSHMEM_CORE_RUNTIME_INFO_H
#define OSHMEM_CORE_RUNTIME_INFO_H

#include <tessera/base.h>

/* Lists of names separated by commas, or "all". */
typedef struct tsr_info_filter {
    const char *frameworks;
    const char *components;
} tsr_info_filter_t;

/* Prints to standard output: with `overview`, the version and the components; then the parameters
 * that each filter matches. Must not be called while the library is started. */
TSR_EXPORT void tsr_info_print(bool parsable, bool overview, const tsr_info_filter_t *filters,
                               size_t filter_count);

#endif
