/* What a network's spml and atomic components share. They open the engine and its driver with
 * dlopen, so that a job which does not need the network's library never loads it. */
#ifndef MCA_COMMON_NET_COMPONENT_H
#define MCA_COMMON_NET_COMPONENT_H

#include "engine.h"

#pragma GCC visibility push(hidden)

/* An environment variable for while the library loads and starts, unless the user has set `unless`.
 */
typedef struct tsr_net_default {
    const char *name;
    const char *value;
    const char *unless;
} tsr_net_default_t;

/* The engine is libtessera_NAME.so, in a folder NAME beside the component. */
typedef struct tsr_net_library {
    const char *name;
    const char *title; /* of what it links */
    tsr_net_default_t defaults[4];
} tsr_net_library_t;

/* The parts of the spml component. */
extern const tsr_param_t tsr_net_params[];
extern tsr_spml_t tsr_net_spml;
const char *tsr_net_spml_open(const tsr_net_library_t *library);
void tsr_net_spml_close(void);

/* And of the atomic component. */
extern tsr_atomic_t tsr_net_atomics;
const char *tsr_net_atomics_query(const char *name);
const char *tsr_net_atomics_open(void);

#pragma GCC visibility pop

#endif
