/* The hostile network keeps each operation from the library for as long as the specification
 * allows. This is what its generated wrappers call. docs/checking.md describes it. */
#ifndef OSHMEM_TOOLS_HOSTILE_HOSTILE_H
#define OSHMEM_TOOLS_HOSTILE_HOSTILE_H

#include "opal/util/binding.h"
#include "oshmem/tools/interpose/interpose.h"

#include <string.h>

typedef struct tsr_held {
    /* Starts it on the default context. */
    void (*run)(const struct tsr_held *held);
    void *site;
    shmem_ctx_t ctx;
    int pe; /* in the context's team, until it is queued; then in the world */
    void *remote, *local;
    size_t bytes;
    uint64_t *signal;
    uint64_t value, compare;
    int option;
    bool atomic;
    bool unfenced; /* a non-blocking get */
    bool copied;   /* `local` is from malloc */
} tsr_held_t;

/* calls.c. False in a handler, and while the library is stopped: then the call goes straight to the
 * library, and nothing else may be called. */
bool tsr_hostile_enter(void);
void tsr_hostile_leave(void);

/* These return false if they leave the operation to the library, which will refuse it. */
bool tsr_hostile_put(tsr_held_t put, bool nonblocking);
bool tsr_hostile_put_strided(tsr_held_t put, size_t width, size_t block, size_t count,
                             ptrdiff_t dest_stride, ptrdiff_t source_stride);
bool tsr_hostile_get(tsr_held_t get);
bool tsr_hostile_atomic(tsr_held_t atomic);

/* For an operation that cannot be held, since it returns its result. */
void tsr_hostile_make_way(tsr_held_t next);
void tsr_hostile_fence(shmem_ctx_t ctx);
void tsr_hostile_quiet_pes(shmem_ctx_t ctx, const int *pes, size_t count);
void tsr_hostile_pointer(const void *address, const void *pointer);

/* queue.c */
enum {
    TSR_EVERY_PE = -1
};

void tsr_queue_hold(const tsr_held_t *held);
void tsr_queue_fence(shmem_ctx_t ctx);
/* Completes a context's operations, or with SHMEM_CTX_INVALID those of all. */
void tsr_queue_drain(shmem_ctx_t ctx, int pe);
/* Completes those that must precede `next`. */
void tsr_queue_drain_before(const tsr_held_t *next);

#endif
