/* The running executable's memory, and that of some of its libraries, from the program headers. */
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
    bool in_library;
    bool starts_later; /* its library needs ours, so runs no code until our constructor has */
} tsr_region_t;

enum {
    TSR_REGIONS_MAX = 14
};

typedef struct tsr_executable {
    uint64_t id; /* a hash of the layout and the build id */
    int count;
    tsr_region_t regions[TSR_REGIONS_MAX]; /* the executable's largest writable one first */
} tsr_executable_t;

const tsr_executable_t *tsr_executable(void);

/* Makes the libraries of a list, with commas, the ones that tsr_executable() includes. If `final`,
 * each must be loaded, and stays so. Errors are given in the name of `parameter`. */
void tsr_executable_include(const char *parameter, const char *libraries, bool final);

/* Whether the executable needs, directly or not, the library that holds `address`. It does not if
 * that was preloaded, or opened with dlopen. */
bool tsr_executable_links(const void *address);

#endif
