/* The types of the active messages. Programs include <shmemx.h>. */
#ifndef TESSERA_EXT_AM_H
#define TESSERA_EXT_AM_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Names the message that a handler was called for, until that handler returns. */
typedef struct shmemx_am_token *shmemx_am_token_t;

/* The payload is aligned for any type, and is the handler's to change until it returns. */
typedef void (*shmemx_am_handler_t)(void *payload, size_t nbytes, int sender,
                                    shmemx_am_token_t token);

/* A lock between the handlers and the threads of one PE. */
typedef struct shmemx_am_mutex {
    long tsr_opaque[8];
} shmemx_am_mutex;

#ifdef __cplusplus
}
#endif

#endif
