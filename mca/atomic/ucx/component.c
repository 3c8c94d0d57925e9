/* atomic/ucx: UCX's atomics, which an RDMA device does without the target's processor. They need
 * not exclude the processor's, so those of a PE's own node take the same way. */
#include "../../common/ucx/interface.h"

#include <dlfcn.h>

static const tsr_net_engine_t *library;
static tsr_atomic_t table;

static const char *query(void)
{
    void *const handle =
        tsr_spml_find("ucx") < 0 ? NULL : dlopen(TSR_UCX_LIBRARY, RTLD_NOW | RTLD_NOLOAD);
    library = handle ? dlsym(handle, TSR_NET_ENGINE) : NULL;
    if (!library)
        return "it works through spml/ucx, which serves no PE of this job; add --mca spml ucx";
    return library->query_atomics();
}

static const char *open_component(void)
{
    library->open_atomics(&table);
    return NULL;
}

const tsr_component_t tsr_component = {
    TSR_ATOMIC_COMPONENT(table),
    .name = "ucx",
    .summary = "the network device's atomics, through UCX",
    .priority = 50,
    .query = query,
    .open = open_component,
};
