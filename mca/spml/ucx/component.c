/* spml/ucx: reaches any PE through UCX. This file only loads the code that does. */
#include "../../common/net/component.h"

/* As it is loaded, UCX takes over signals and patches the C library, unless its variables say
 * otherwise. Only its registration cache needs the patches, and the engine does without that. */
static const tsr_net_library_t library = {"ucx",
                                          "UCX",
                                          {{"UCX_ERROR_SIGNALS", "", "UCX_HANDLE_ERRORS"},
                                           {"UCX_DEBUG_SIGNO", "0", NULL},
                                           {"UCX_MEM_EVENTS", "no", NULL}}};

static const char *open_component(void)
{
    return tsr_net_spml_open(&library);
}

const tsr_component_t tsr_component = {
    TSR_SPML_COMPONENT(tsr_net_spml), .name = "ucx",
    .summary = "UCX, between nodes",  .priority = 20,
    .params = tsr_net_params,         .open = open_component,
    .close = tsr_net_spml_close,
};
