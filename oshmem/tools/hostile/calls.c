/* Turns the program's calls into operations for the queue. */
#include "oshmem/tools/hostile/hostile.h"

#include <tessera/spml.h>
#include <unistd.h>

enum {
    TAIL = 16 /* no element is wider */
};

static atomic_bool pointed; /* the program has a pointer to another PE's memory */
static TSR_PER_THREAD bool inside;
static TSR_PER_THREAD enum {
    UNKNOWN,
    PROGRAM,
    LIBRARY
} owner;

/* A handler's operations are completed by another PE's shmemx_am_quiet, so they are not held. */
bool tsr_hostile_enter(void)
{
    if (owner == UNKNOWN)
        owner = tsr_named_as_ours(gettid()) ? LIBRARY : PROGRAM;
    int running;
    TSR_REAL(pshmem_query_initialized)(&running);
    if (inside || owner == LIBRARY || !running)
        return false;
    inside = true;
    return true;
}

void tsr_hostile_leave(void)
{
    inside = false;
}

/* -1 if the context has no such PE. */
static int world_pe(shmem_ctx_t ctx, int pe)
{
    shmem_team_t team;
    if (TSR_REAL(pshmem_ctx_get_team)(ctx, &team) != 0 || pe < 0 ||
        pe >= TSR_REAL(pshmem_team_n_pes)(team))
        return -1;
    return TSR_REAL(pshmem_team_translate_pe)(team, pe, SHMEM_TEAM_WORLD);
}

static bool is_writable(const void *address, size_t bytes)
{
    tsr_symm_t place;
    return tsr_symm_find(address, bytes, &place) &&
           !tsr_segment(tsr_symm_segment(place))->read_only;
}

static bool admit(tsr_held_t *held)
{
    held->pe = world_pe(held->ctx, held->pe);
    return held->pe >= 0 && (!held->signal || is_writable(held->signal, sizeof *held->signal)) &&
           (held->bytes ? is_writable(held->remote, held->bytes) : held->signal != NULL);
}

static void run_put(const tsr_held_t *put)
{
    if (put->signal)
        TSR_REAL(pshmem_putmem_signal)
    (put->remote, put->local, put->bytes, put->signal, put->value, put->option, put->pe);
    else TSR_REAL(pshmem_putmem)(put->remote, put->local, put->bytes, put->pe);
}

static void hold_part(tsr_held_t put, size_t offset, size_t bytes, bool nonblocking)
{
    put.run = run_put;
    put.bytes = bytes;
    if (bytes) {
        put.remote = (char *)put.remote + offset;
        put.local = (char *)put.local + offset;
        put.copied = !nonblocking;
    }
    if (put.copied)
        put.local = memcpy(tsr_malloc(bytes), put.local, bytes);
    tsr_queue_hold(&put);
}

/* A put's own bytes may arrive in any order, so its end goes apart from the rest. */
bool tsr_hostile_put(tsr_held_t put, bool nonblocking)
{
    if ((put.bytes && !put.local) || !admit(&put))
        return false;
    const size_t tail = put.signal || put.bytes <= TAIL
                            ? put.bytes
                            : ((uintptr_t)put.remote + put.bytes - 1) % TAIL + 1;
    if (tail < put.bytes)
        hold_part(put, 0, put.bytes - tail, nonblocking);
    hold_part(put, put.bytes - tail, tail, nonblocking);
    return true;
}

bool tsr_hostile_put_strided(tsr_held_t put, size_t width, size_t block, size_t count,
                             ptrdiff_t dest_stride, ptrdiff_t source_stride)
{
    if (!put.local || !block || !count || dest_stride < 1 || source_stride < 1 ||
        (size_t)dest_stride < block || (size_t)source_stride < block)
        return false;
    const size_t step = tsr_chk_bytes((size_t)dest_stride, width);
    const size_t last = tsr_chk_bytes(count - 1, step);
    const size_t bytes = tsr_chk_bytes(block, width);
    if (__builtin_add_overflow(last, bytes, &put.bytes) || !admit(&put))
        return false;
    for (size_t i = 0; i < count; i++) {
        tsr_held_t part = put;
        part.remote = (char *)put.remote + i * step;
        part.local = (char *)put.local + i * (size_t)source_stride * width;
        hold_part(part, 0, bytes, false);
    }
    return true;
}

static void run_get(const tsr_held_t *get)
{
    TSR_REAL(pshmem_getmem)(get->local, get->remote, get->bytes, get->pe);
}

bool tsr_hostile_get(tsr_held_t get)
{
    get.run = run_get;
    get.unfenced = true;
    if (!get.local || !admit(&get))
        return false;
    tsr_queue_hold(&get);
    return true;
}

bool tsr_hostile_atomic(tsr_held_t atomic)
{
    atomic.atomic = true;
    if ((uintptr_t)atomic.remote % atomic.bytes || !admit(&atomic))
        return false;
    tsr_queue_hold(&atomic);
    return true;
}

void tsr_hostile_make_way(tsr_held_t next)
{
    next.pe = world_pe(next.ctx, next.pe);
    tsr_queue_drain_before(&next);
}

/* A fence orders stores too, and those cannot be held. */
void tsr_hostile_fence(shmem_ctx_t ctx)
{
    tsr_queue_fence(ctx);
    if (pointed && ctx != SHMEM_CTX_INVALID)
        tsr_queue_drain(ctx, TSR_EVERY_PE);
}

void tsr_hostile_quiet_pes(shmem_ctx_t ctx, const int *pes, size_t count)
{
    for (size_t i = 0; pes && i < count; i++)
        if (world_pe(ctx, pes[i]) >= 0)
            tsr_queue_drain(ctx, world_pe(ctx, pes[i]));
}

void tsr_hostile_pointer(const void *address, const void *pointer)
{
    if (pointer && pointer != address && !atomic_exchange(&pointed, true))
        tsr_queue_drain(SHMEM_CTX_INVALID, TSR_EVERY_PE);
}

/* A preloaded library's destructor precedes the library's own finalize. */
__attribute__((destructor)) static void on_unload(void)
{
    if (!tsr_finalizing() && tsr_hostile_enter()) {
        tsr_queue_drain(SHMEM_CTX_INVALID, TSR_EVERY_PE);
        tsr_hostile_leave();
    }
}
