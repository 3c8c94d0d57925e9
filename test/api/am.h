/* Shared by the test programs of the active messages. */
#ifndef TEST_API_AM_H
#define TEST_API_AM_H

#include "check.h"

#include <malloc.h>
#include <shmemx.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

/* Defines a handler that need not use all its parameters. */
#define UNUSED __attribute__((unused))
#define HANDLER(name)                                                                              \
    static void name(UNUSED void *payload, UNUSED size_t nbytes, UNUSED int sender,                \
                     UNUSED shmemx_am_token_t token)

static inline int next_pe(void)
{
    return (shmem_my_pe() + 1) % shmem_n_pes();
}

static inline size_t allocated(void)
{
    const struct mallinfo2 usage = mallinfo2();
    return usage.uordblks + usage.hblkhd;
}

/* Runs a part of a test on all PEs, with its handlers as ids 0 and 1. */
static inline void with_handlers(shmemx_am_handler_t first, shmemx_am_handler_t second,
                                 void (*part)(void))
{
    shmemx_am_attach(0, first);
    shmemx_am_attach(1, second);
    part();
    shmem_barrier_all();
    shmemx_am_detach(0);
    shmemx_am_detach(1);
}

#endif
