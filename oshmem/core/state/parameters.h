/* The library's frameworks and its own parameters, for the core and for oshmem_info. */
#ifndef OSHMEM_CORE_STATE_PARAMETERS_H
#define OSHMEM_CORE_STATE_PARAMETERS_H

#include "opal/mca/mca.h"

typedef struct tsr_settings {
    bool check, check_races;
    const char *check_suppress;
    int hostile; /* the seed, or 0 */
    bool remap_static;
    const char *symmetric_libraries;
    int fork_copy;  /* a policy of opal/process/fork.h */
    int huge_pages; /* a policy of opal/process/huge.h */
    bool counters;
    bool crash_report;
    int status_after;
    int max_teams;
    size_t work_size;
} tsr_settings_t;

extern tsr_settings_t tsr_settings;

/* Sets tsr_settings from the oshmem_* parameters. */
void tsr_settings_read(void);

/* Ends with NULL. */
extern tsr_framework_t *const tsr_frameworks[];

#endif
