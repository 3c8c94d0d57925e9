/* spml/ofi: reaches any PE through libfabric. This file only loads the code that does. */
#include "../../common/net/component.h"
#include "../../common/ofi/providers.h"

#include <stdio.h>

/* The psm provider's library takes over signals as it is loaded, and so do UCX, which some builds
 * link, and the shared memory within efa. The last also leaves efa no wake-up event. */
static const tsr_net_library_t library = {"ofi",
                                          "libfabric",
                                          {{"IPATH_NO_BACKTRACE", "1", NULL},
                                           {"UCX_ERROR_SIGNALS", "", "UCX_HANDLE_ERRORS"},
                                           {"UCX_DEBUG_SIGNO", "0", NULL},
                                           {"FI_EFA_ENABLE_SHM_TRANSFER", "0", NULL}}};

static const char *assess(int *priority)
{
    static char reason[128];
    const tsr_ofi_provider_t *const provider = tsr_ofi_find_network();
    if (!provider)
        return "by default it comes after ucx, as this node has no Slingshot, EFA or Omni-Path "
               "card";
    *priority = 25;
    snprintf(reason, sizeof reason,
             "by default it comes before ucx, as this node has a card for %s", provider->network);
    return reason;
}

static const char *open_component(void)
{
    return tsr_net_spml_open(&library);
}

const tsr_component_t tsr_component = {
    TSR_SPML_COMPONENT(tsr_net_spml),
    .name = "ofi",
    .summary = "libfabric, between nodes",
    .priority = 15,
    .assess = assess,
    .params = tsr_net_params,
    .open = open_component,
    .close = tsr_net_spml_close,
};
