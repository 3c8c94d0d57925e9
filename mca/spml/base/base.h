/* The spml framework's base: gives each peer a transport, and carries the operations that loads
 * and stores cannot. For the core and the other bases. Arguments are already checked. */
#ifndef MCA_SPML_BASE_BASE_H
#define MCA_SPML_BASE_BASE_H

#include "opal/mca/mca.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <tessera/decode.h>
#include <tessera/framework/spml.h>

enum {
    TSR_SPML_MAX = 4
};

/* What a context has in flight. One that only ever touches mapped memory stays all zeros. */
struct tsr_ctx {
    atomic_uint dirty; /* see completion.c */
    bool is_default;
    _Atomic(struct tsr_ctx_routes *) routes;
};

extern tsr_framework_t tsr_spml_framework;

/* Start-up, in this order, with the PEs' exchange between the first two. */
void tsr_spml_open(const tsr_job_t *job, const tsr_segment_t *segments);
void tsr_spml_attach(void);
void tsr_spml_close(void);

/* Tells the base that atomics go by a device, and so apart from active messages. */
void tsr_spml_set_device_atomics(bool device);

/* Makes every transport handle messages while the program computes. */
void tsr_spml_serve(void);

const tsr_spml_t *tsr_spml_of(int pe);

/* The number and the table of the transport that has `peer`, or -1 unless that is exactly one. */
int tsr_spml_find_shortcut(tsr_spml_t *table);

/* Drive every transport; see `progress` and `rest` in tsr_spml_t. */
bool tsr_spml_progress(bool resting);
void tsr_spml_rest(void);

/* The active-message handlers of this base and of the core. Extensions take ids from 16 up. */
enum {
    TSR_AM_PUT,
    TSR_AM_GET,
    TSR_AM_GOT,
    TSR_AM_FLUSH,
    TSR_AM_FLUSHED,
    TSR_AM_GROUP,
    TSR_AM_GROUP_DATA,
    TSR_AM_PEER_EXIT,
    TSR_AM_JOB_EXIT,
};

void tsr_spml_put(tsr_ctx_t *ctx, tsr_symm_t dest, const void *source, size_t bytes, int pe,
                  bool nbi);
void tsr_spml_get(tsr_ctx_t *ctx, void *dest, tsr_symm_t source, size_t bytes, int pe, bool nbi);
void tsr_spml_put_strided(tsr_ctx_t *ctx, tsr_symm_t dest, const void *source,
                          const tsr_strides_t *strides, int pe);
void tsr_spml_get_strided(tsr_ctx_t *ctx, void *dest, tsr_symm_t source,
                          const tsr_strides_t *strides, int pe);

/* A put, and then its signal. Returns false, having done only the put, if the caller is to fence
 * and update the signal. */
bool tsr_spml_put_signal(tsr_ctx_t *ctx, tsr_symm_t dest, const void *source, size_t bytes,
                         const struct tsr_amo *signal, int pe, bool nbi);

/* See `release` in tsr_spml_t. */
void tsr_spml_release_memory(tsr_symm_t start, size_t bytes);

/* Adds one to `answers`, with a release, when `pe` has handled the context's earlier messages and
 * their replies are in. The context's next quiet waits for that too. */
void tsr_spml_flush_nbi(tsr_ctx_t *ctx, int pe, atomic_int *answers);

void tsr_spml_fence_slow(tsr_ctx_t *ctx);
void tsr_spml_quiet_slow(tsr_ctx_t *ctx);

/* tsr_spml_quiet, for these PEs alone. */
void tsr_spml_quiet_pes(tsr_ctx_t *ctx, const int *pes, size_t count);

/* Quiets the context and frees what the transports hold for it. */
void tsr_spml_release(tsr_ctx_t *ctx);

/* The release orders earlier stores, puts among them, before later ones. It pairs with the acquire
 * in the target's wait or test, or with tsr_got. */
static inline void tsr_spml_fence(tsr_ctx_t *ctx)
{
    atomic_thread_fence(memory_order_release);
    if (TSR_UNLIKELY(atomic_load_explicit(&ctx->dirty, memory_order_relaxed)))
        tsr_spml_fence_slow(ctx);
}

/* A store is complete when every PE can see it, even after a later load here: a full fence. */
static inline void tsr_spml_quiet(tsr_ctx_t *ctx)
{
    if (TSR_UNLIKELY(atomic_load_explicit(&ctx->dirty, memory_order_acquire)))
        tsr_spml_quiet_slow(ctx);
    atomic_thread_fence(memory_order_seq_cst);
}

/* After a blocking get: it is complete, so later loads and stores may not pass it on Arm or POWER.
 * Pairs with the owner's fence or quiet. */
static inline void tsr_got(void)
{
    atomic_thread_fence(memory_order_acquire);
}

#endif
