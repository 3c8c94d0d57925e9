/* Shared by the files of the libfabric driver. There is one domain, and a worker is a reliable
 * datagram endpoint with its own queue and address vector. */
#ifndef MCA_COMMON_OFI_PRIVATE_H
#define MCA_COMMON_OFI_PRIVATE_H

#include "../net/driver.h"
#include "providers.h"

#include <rdma/fi_atomic.h>
#include <rdma/fi_endpoint.h>
#include <rdma/fi_errno.h>

#pragma GCC visibility push(hidden)

enum {
    TSR_OFI_RECEIVES = 8,
    TSR_OFI_SENDS = 16,    /* that are copied */
    TSR_OFI_CONTEXTS = 384 /* of all else */
};

typedef struct tsr_ofi_state {
    struct fi_info *info;
    const tsr_ofi_provider_t *provider;
    struct fid_fabric *fabric;
    struct fid_domain *domain;
    uint64_t write_level; /* of completion, for puts and atomics */
    size_t message_max;
    tsr_driver_worker_t *first;
} tsr_ofi_state_t;

extern tsr_ofi_state_t tsr_ofi;

/* What the provider is given with each operation, and gives back. */
typedef struct tsr_ofi_context {
    struct fi_context2 scratch;
    struct tsr_ofi_context *next;
    struct tsr_ofi_context **home; /* the list that it returns to */
    tsr_net_request_t *request;    /* NULL for a receive */
    char *buffer;                  /* for one message, or NULL */
} tsr_ofi_context_t;

struct tsr_driver_worker {
    tsr_net_worker_t *owner;
    struct fid_ep *ep;
    struct fid_cq *cq;
    struct fid_av *av;
    int descriptor;
    tsr_driver_endpoint_t *endpoints;
    char *buffers;
    tsr_driver_region_t *region; /* of those */
    tsr_ofi_context_t *unposted, *idle_sends, *idle;
    tsr_ofi_context_t contexts[TSR_OFI_RECEIVES + TSR_OFI_SENDS + TSR_OFI_CONTEXTS];
};

struct tsr_driver_endpoint {
    tsr_driver_worker_t *worker;
    fi_addr_t address;
    tsr_driver_endpoint_t *next;
};

/* It is its own packed form. */
struct tsr_driver_key {
    uint64_t key;
    uint64_t origin; /* the address that the provider calls 0 */
};

struct tsr_driver_region {
    struct fid_mr *mr;
    tsr_driver_key_t key;
};

static inline void *tsr_ofi_descriptor(const tsr_driver_region_t *region)
{
    return region ? fi_mr_desc(region->mr) : NULL;
}

static inline bool tsr_ofi_demands(int mr_mode)
{
    return tsr_ofi.info->domain_attr->mr_mode & mr_mode;
}

/* domain.c */
void tsr_ofi_require(ssize_t result, const char *action);

/* worker.c */
void tsr_ofi_worker_close(tsr_driver_worker_t *worker);

/* operations.c. Whether the provider has every atomic that the driver uses. */
bool tsr_ofi_has_atomics(void);

#pragma GCC visibility pop

#endif
