/* atomic/ofi: libfabric's atomics, which a card may do without the target's processor. They need
 * not exclude the processor's, so those of a PE's own node take the same way. */
#include "../../common/net/component.h"

static const char *query(void)
{
    return tsr_net_atomics_query("ofi");
}

const tsr_component_t tsr_component = {
    TSR_ATOMIC_COMPONENT(tsr_net_atomics),
    .name = "ofi",
    .summary = "the network device's atomics, through libfabric",
    .priority = 45,
    .query = query,
    .open = tsr_net_atomics_open,
};
