/* The library as part of an executable: what config/static.sh adds when it makes libtessera.a. */
#ifndef OPAL_PROCESS_STATIC_H
#define OPAL_PROCESS_STATIC_H

#include <tessera/component.h>

#define TSR_STATIC_ONLY __attribute__((weak, visibility("hidden")))

/* The pages of the library's own variables. They stay private while the program's are shared: a
 * forked child uses them before it has a copy of the others. */
extern TSR_STATIC_ONLY char tsr_own_data_start[];
extern TSR_STATIC_ONLY char tsr_own_data_end[];

/* Ends with NULL. */
extern TSR_STATIC_ONLY const tsr_component_t *const tsr_built_in_components[];

static inline bool tsr_is_static(void)
{
    return tsr_built_in_components != NULL;
}

#endif
