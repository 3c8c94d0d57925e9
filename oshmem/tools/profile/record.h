/* What the wrappers call. Each thread counts in tables of its own, which never move or shrink, so
 * that another thread can read them at any time. */
#ifndef PROFILE_RECORD_H
#define PROFILE_RECORD_H

#include "part.h"

#include <pshmemx.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>

#define TSR_WRAPPER __attribute__((visibility("default")))
#define TSR_CALLER __builtin_return_address(0)

enum {
    TSR_PENDING_CLOCK = 1,
    TSR_PENDING_RUN = 2,
    TSR_POLLED_BYTES = 64 /* a larger get is never taken for a poll */
};

/* The start of a thread's log. */
typedef struct tsr_call_state {
    struct tsr_site *_Atomic open; /* the call that the thread is in */
    _Atomic uint64_t polls;        /* in a row, that found nothing new */
    unsigned pending;              /* what leaving a call has to end */
} tsr_call_state_t;

/* The forms of tsr_profile_enter, in which the kind is a constant. */
typedef tsr_call_state_t *tsr_entry_t(const char *routine, const void *caller, size_t bytes, int pe,
                                      const void *remote);
tsr_entry_t tsr_profile_enter_put, tsr_profile_enter_get, tsr_profile_enter_atomic,
    tsr_profile_enter_poll;
tsr_call_state_t *tsr_profile_enter_any(const char *routine, const void *caller, size_t bytes,
                                        int pe, const void *remote, tsr_kind_t kind);

/* Counts a call. `pe` is in the world, or -1. Returns what one of the three ways to leave takes. */
static inline __attribute__((always_inline)) tsr_call_state_t *
tsr_profile_enter(const char *routine, tsr_kind_t kind, const void *caller, size_t bytes, int pe,
                  const void *remote)
{
    tsr_entry_t *const entry = kind == TSR_KIND_PUT      ? tsr_profile_enter_put
                               : kind == TSR_KIND_GET    ? tsr_profile_enter_get
                               : kind == TSR_KIND_ATOMIC ? tsr_profile_enter_atomic
                               : kind == TSR_KIND_POLL   ? tsr_profile_enter_poll
                                                         : NULL;
    return entry ? entry(routine, caller, bytes, pe, remote)
                 : tsr_profile_enter_any(routine, caller, bytes, pe, remote, kind);
}

void tsr_profile_leave_slowly(tsr_call_state_t *call);

static inline void tsr_profile_leave(tsr_call_state_t *call)
{
    if (call && call->pending) {
        tsr_profile_leave_slowly(call);
    } else if (call) {
        atomic_store_explicit(&call->polls, 0, memory_order_relaxed);
        atomic_store_explicit(&call->open, NULL, memory_order_relaxed);
    }
}

/* For a call that may be a poll, with what it returned or what it got. */
void tsr_profile_leave_with_value(tsr_call_state_t *call, uint64_t value);
void tsr_profile_leave_with_data(tsr_call_state_t *call, const void *data, size_t bytes);

/* A result's bits, or the first 64 of them. */
static inline uint64_t tsr_profile_bits(const void *value, size_t bytes)
{
    uint64_t bits = 0;
    memcpy(&bits, value, bytes < sizeof bits ? bytes : sizeof bits);
    return bits;
}

int tsr_profile_world_pe(shmem_ctx_t ctx, int pe);

/* Counts `bytes` as sent to each member, if this PE is the root or `root` is -1. With a `size` of
 * -1 the members are the whole team. Returns their number. */
size_t tsr_profile_spread(shmem_team_t team, int start, int log_stride, int size, int root,
                          size_t bytes);

typedef enum tsr_reach {
    TSR_REACH_ALL,
    TSR_REACH_INCLUSIVE, /* a scan: this member and those after it */
    TSR_REACH_EXCLUSIVE
} tsr_reach_t;

/* The same for a reduction or a scan: `bytes` go into the result of each member that it reaches. */
void tsr_profile_contribute(shmem_team_t team, int start, int log_stride, int size,
                            tsr_reach_t reach, size_t bytes);

/* The same with a size for each member. Returns their sum. */
size_t tsr_profile_blocks(shmem_team_t team, int start, int log_stride, int size,
                          const size_t *sizes);

/* Counts the records of an exchange, and returns their bytes. Without `pes`, the destinations are
 * at `offset` in the first array's records. */
size_t tsr_profile_records(shmem_team_t team, const shmemx_array_t *arrays, size_t narrays,
                           const size_t *count, const int *pes, size_t offset, size_t stride);

/* The rest is for init.c. Once, in the thread that started the library: */
void tsr_profile_prepare(size_t trace_events);

void tsr_profile_switch(bool on);

/* What has been recorded so far, in memory from malloc. */
tsr_part_t *tsr_profile_snapshot(const char *ending);

/* Adds functions, files and lines. It starts a process, which takes a while. */
void tsr_profile_name_sites(tsr_part_t *part);

#endif
