/* The program's active messages: what the generated routines and the core call. They are named
 * amx to tell them from the transports' messages, which carry them. */
#ifndef OSHMEM_EXT_AM_AM_H
#define OSHMEM_EXT_AM_AM_H

#include "oshmem/core/state.h"

#include <stdatomic.h>
#include <tessera/ext/am.h>

void tsr_api_am_attach(const char *routine, int id, shmemx_am_handler_t handler);
void tsr_api_am_detach(const char *routine, int id);
void tsr_api_am_request(const char *routine, int pe, int id, const void *payload, size_t bytes);
void tsr_api_am_reply(const char *routine, int id, const void *payload, size_t bytes,
                      shmemx_am_token_t token);
void tsr_api_am_quiet(const char *routine);
void tsr_api_am_poll(const char *routine);

void tsr_api_am_mutex_init(const char *routine, shmemx_am_mutex *mutex);
void tsr_api_am_mutex_destroy(const char *routine, shmemx_am_mutex *mutex);
int tsr_api_am_mutex_lock(const char *routine, shmemx_am_mutex *mutex, bool block);
void tsr_api_am_mutex_unlock(const char *routine, shmemx_am_mutex *mutex);

/* From the first attach until finalize. Until then there is no thread and no memory. */
extern TSR_HIDDEN atomic_bool tsr_amx_started;

/* The acquire pairs with the store in the first attach. */
TSR_INLINE bool tsr_amx_in_use(void)
{
    return TSR_UNLIKELY(atomic_load_explicit(&tsr_amx_started, memory_order_acquire));
}

/* Ends the job if the caller is a handler. */
void tsr_amx_refuse_handler(const char *routine);

/* A quiet that also waits for whatever handlers sent on account of this PE's requests. */
void tsr_amx_settle(const char *routine);

/* For a thread of the library. The program may wait for its work while holding a mutex that a
 * handler needs, so it must run none. */
void tsr_amx_exclude_thread(void);

/* After every PE has settled. */
void tsr_amx_stop(void);

/* For the start of a blocking collective. */
TSR_INLINE void tsr_amx_before_collective(const char *routine)
{
    if (tsr_amx_in_use())
        tsr_amx_refuse_handler(routine);
}

/* The same, for one that completes the caller's communication. */
TSR_INLINE void tsr_amx_before_barrier(const char *routine)
{
    if (tsr_amx_in_use())
        tsr_amx_settle(routine);
}

#endif
