/* The running executable's memory, from its program headers. */
#ifndef OPAL_PROCESS_ELF_H
#define OPAL_PROCESS_ELF_H

#include <tessera/base.h>

typedef enum tsr_region_kind {
    TSR_REGION_WRITABLE,
    TSR_REGION_RELOCATED, /* read-only now, but holds this process's addresses */
    TSR_REGION_CONSTANT,  /* the same in every process of this executable */
} tsr_region_kind_t;

typedef struct tsr_region {
    tsr_region_kind_t kind;
    char *base; /* on a page boundary */
    size_t size;
    size_t loaded; /* how much of it came from the file; the rest began as zeros */
} tsr_region_t;

enum {
    TSR_REGIONS_MAX = 14
};

typedef struct tsr_executable {
    uint64_t id; /* a hash of the layout and the build id */
    int count;
    tsr_region_t regions[TSR_REGIONS_MAX]; /* the largest writable one first */
} tsr_executable_t;

const tsr_executable_t *tsr_executable(void);

/* Whether the executable needs, directly or not, the library that holds `address`. It does not if
 * that was preloaded, or opened with dlopen. */
bool tsr_executable_links(const void *address);

#endif
