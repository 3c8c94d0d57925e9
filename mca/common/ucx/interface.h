/* What spml/ucx and atomic/ucx find in libtessera_ucx. They open it with dlopen and do not link it,
 * so that a job which needs no UCX never loads it, and one that does can set it up first. */
#ifndef MCA_COMMON_UCX_INTERFACE_H
#define MCA_COMMON_UCX_INTERFACE_H

#include <signal.h>
#include <tessera/atomic.h>

#define TSR_UCX_LIBRARY "libtessera_ucx.so"
#define TSR_UCX_SYMBOL "tsr_ucx_interface"

enum {
    TSR_UCX_WORKERS_MAX = 64
};
enum {
    TSR_UCX_RMA_AUTO,
    TSR_UCX_RMA_DEVICE,
    TSR_UCX_RMA_MESSAGES
};

typedef struct tsr_ucx_settings {
    int rma;
    int max_workers;
    int timeout; /* seconds */
    size_t packet_size;
} tsr_ucx_settings_t;

typedef struct tsr_ucx_interface {
    /* Fills in `spml`, which must outlive it, but for `reach`. Returns NULL or why it cannot. */
    const char *(*start)(const tsr_ucx_settings_t *settings, tsr_spml_t *spml);
    void (*stop)(void);

    /* Whether it runs with transfers by the device. */
    bool (*uses_device)(void);
    tsr_atomic_t atomics;
} tsr_ucx_interface_t;

/* For around a call in which UCX may start a thread, which would otherwise take signals that the
 * program blocks later. Returns the mask to restore. */
static inline sigset_t tsr_ucx_block_signals(void)
{
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    return before;
}

#endif
