/* This process's mappings, as the kernel lists them. It allocates nothing, so a fork handler or an
 * allocator may ask. */
#ifndef OPAL_PROCESS_MAPS_H
#define OPAL_PROCESS_MAPS_H

#include <tessera/base.h>

typedef struct tsr_mapping {
    char *base;
    size_t size;
    int protection;
    bool ours; /* a shared mapping of a file from tsr_file_create, this PE's or another's */
} tsr_mapping_t;

typedef void tsr_mapping_visit_t(const tsr_mapping_t *mapping, void *argument);

/* Visits, in order, the part of each mapping that lies in a range. The visitor may change that
 * part. False if the list cannot be read. */
bool tsr_maps_each(const char *base, size_t size, tsr_mapping_visit_t *visit, void *argument);

#endif
