/* atomic/ucx: UCX's atomics, which an RDMA device does without the target's processor. They need
 * not exclude the processor's, so those of a PE's own node take the same way. */
#include "../../common/ucx/interface.h"

#include <dlfcn.h>

static const tsr_ucx_interface_t *library;

static const char *query(void)
{
    void *const handle =
        tsr_spml_find("ucx") < 0 ? NULL : dlopen(TSR_UCX_LIBRARY, RTLD_NOW | RTLD_NOLOAD);
    library = handle ? dlsym(handle, TSR_UCX_SYMBOL) : NULL;
    if (!library)
        return "it works through spml/ucx, which serves no PE of this job; add --mca spml ucx";
    if (!library->uses_device() && !tsr_atomic_is_named("ucx"))
        return "no device does atomics here, and messages do them faster than UCX's emulation";
    return NULL;
}

static void post(tsr_ctx_t *ctx, const tsr_amo_t *amo, int pe)
{
    library->atomics.post(ctx, amo, pe);
}

static uint64_t fetch(tsr_ctx_t *ctx, const tsr_amo_t *amo, int pe)
{
    return library->atomics.fetch(ctx, amo, pe);
}

static void fetch_nbi(tsr_ctx_t *ctx, const tsr_amo_t *amo, int pe, void *result)
{
    library->atomics.fetch_nbi(ctx, amo, pe, result);
}

static const tsr_atomic_t table = {false, post, fetch, fetch_nbi};

const tsr_component_t tsr_component = {
    TSR_ATOMIC_COMPONENT(table),
    .name = "ucx",
    .summary = "the network device's atomics, through UCX",
    .priority = 50,
    .query = query,
};
