/* The network engine, as a network's spml and atomic components see it. It makes a transport of
 * the driver that it is linked with: see driver.h. */
#ifndef MCA_COMMON_NET_ENGINE_H
#define MCA_COMMON_NET_ENGINE_H

#include <tessera/atomic.h>

enum {
    TSR_NET_WORKERS_MAX = 64,
    TSR_NET_PACKET_MAX = 16 << 20
};
enum {
    TSR_NET_RMA_AUTO,
    TSR_NET_RMA_DEVICE,
    TSR_NET_RMA_MESSAGES
};

typedef struct tsr_net_settings {
    int rma;
    int max_workers;
    int timeout; /* seconds */
    size_t packet_size;
} tsr_net_settings_t;

typedef struct tsr_net_engine {
    /* Fills in `spml`, which must outlive it, but for `reach`. Returns NULL or why it cannot. */
    const char *(*start)(const tsr_net_settings_t *settings, tsr_spml_t *spml);
    void (*stop)(void);

    /* The atomic component's `query` and `open`. The second fills in its table. */
    const char *(*query_atomics)(void);
    void (*open_atomics)(tsr_atomic_t *table);
} tsr_net_engine_t;

/* Protected, so that two networks' copies in one process each keep to their own. */
#define TSR_NET_ENGINE "tsr_net_engine"
extern __attribute__((visibility("protected"))) const tsr_net_engine_t tsr_net_engine;

#endif
