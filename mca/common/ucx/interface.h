/* libtessera_ucx is the network engine with UCX as its driver. spml/ucx and atomic/ucx open it with
 * dlopen, so that a job which needs no UCX never loads it, and one that does can set it up first.
 */
#ifndef MCA_COMMON_UCX_INTERFACE_H
#define MCA_COMMON_UCX_INTERFACE_H

#include "../net/engine.h"

#include <signal.h>

#define TSR_UCX_LIBRARY "libtessera_ucx.so"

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
