/* The program's active messages: what the generated routines and other extensions call.
 * They are named amx to tell them from the transports' messages, which carry them. */
#ifndef OSHMEM_EXT_AM_AM_H
#define OSHMEM_EXT_AM_AM_H

#include <stdbool.h>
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

/* For a thread of the library. The program may wait for its work while holding a mutex that a
 * handler needs, so it must run none. */
void tsr_amx_exclude_thread(void);

#endif
