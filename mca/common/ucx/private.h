/* Shared by the files of the UCX driver. A key is UCX's own handle. */
#ifndef MCA_COMMON_UCX_PRIVATE_H
#define MCA_COMMON_UCX_PRIVATE_H

#include "../net/driver.h"

#include <ucp/api/ucp.h>

#pragma GCC visibility push(hidden)

enum {
    TSR_UCX_PACKET_ID = 0,
    TSR_UCX_HEARD_EVERY = 64
};

typedef struct tsr_ucx_state {
    ucp_context_h context;
    bool has_wakeup;
    bool has_worker;
} tsr_ucx_state_t;

extern tsr_ucx_state_t tsr_ucx;

struct tsr_driver_worker {
    ucp_worker_h handle;
    tsr_driver_endpoint_t *endpoints;
};

struct tsr_driver_endpoint {
    ucp_ep_h handle;
    tsr_net_link_t *link;
    unsigned unheard; /* atomics that may yet go without a callback */
    unsigned unheard_gets;
    bool connected;
    tsr_driver_endpoint_t *next;
};

struct tsr_driver_region {
    ucp_mem_h handle;
    void *packed;
    size_t packed_bytes;
};

/* context.c */
void tsr_ucx_require(ucs_status_t status, const char *action);

/* tcp.c. Tells the ports of our workers from those of another user of UCX. */
extern _Thread_local bool tsr_ucx_making_worker;

/* log.c */
void tsr_ucx_log_start(void);
void tsr_ucx_log_stop(void);
void tsr_ucx_log_hold_all(void);

/* The status in words, with what UCX has logged of it. From now on its complaints are held. */
const char *tsr_ucx_peer_failure(ucs_status_t status);

#pragma GCC visibility pop

#endif
