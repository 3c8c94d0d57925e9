/* What the driver knows of libfabric's providers beyond what fi_getinfo tells. */
#ifndef MCA_COMMON_OFI_PROVIDERS_H
#define MCA_COMMON_OFI_PROVIDERS_H

#include <glob.h>
#include <stdbool.h>
#include <stddef.h>

#define TSR_OFI_LIBRARY "libtessera_ofi.so"

typedef struct tsr_ofi_provider {
    const char *name;    /* the core provider's, as in "verbs;ofi_rxm" */
    const char *network; /* if UCX serves it badly or not at all; then `devices` finds it */
    const char *devices;
    bool rma;         /* the card does puts and gets. Any provider can emulate them */
    bool atomics;     /* likewise */
    bool card_acks;   /* "delivery complete" only means that the target's card has the data */
    bool poll_always; /* a wait object slows the card down, and may miss an event */
} tsr_ofi_provider_t;

/* Best first. Any other is used only if FI_PROVIDER leaves no choice. */
static const tsr_ofi_provider_t tsr_ofi_providers[] = {
    {"cxi", "Slingshot", "/sys/class/cxi/cxi*", .rma = true, .atomics = true, .poll_always = true},
    {"efa", "EFA", "/sys/bus/pci/drivers/efa/*:*", .card_acks = true},
    {"opx", "Omni-Path", .devices = "/sys/class/infiniband/hfi1_*"},
    {"psm2", "Omni-Path", .devices = "/sys/class/infiniband/hfi1_*"},
    {"verbs", .rma = true, .card_acks = true},
    {.name = "psm3"},
    {.name = "tcp"},
    {.name = "net"},
    {.name = "sockets"},
    {.name = NULL},
};

/* The first whose network this node has, or NULL. This needs no libfabric, which is slow to load.
 */
static inline const tsr_ofi_provider_t *tsr_ofi_find_network(void)
{
    for (const tsr_ofi_provider_t *provider = tsr_ofi_providers; provider->devices; provider++) {
        glob_t found;
        const bool present = glob(provider->devices, GLOB_NOSORT, NULL, &found) == 0;
        globfree(&found);
        if (present)
            return provider;
    }
    return NULL;
}

#endif
