/* What the wrappers call. Each thread counts in tables of its own, which never move or shrink, so
 * that another thread can read them at any time. */
#ifndef PROFILE_RECORD_H
#define PROFILE_RECORD_H

#include "part.h"

#include <pshmemx.h>
#include <stdbool.h>

#define TSR_WRAPPER __attribute__((visibility("default")))
#define TSR_CALLER __builtin_return_address(0)

typedef struct tsr_thread_log tsr_thread_log_t;

/* Counts a call. `pe` is in the world, or -1. Returns NULL unless the call is being timed. */
tsr_thread_log_t *tsr_profile_enter(const char *routine, tsr_kind_t kind, const void *caller,
                                    size_t bytes, int pe, const void *remote);
void tsr_profile_stop_clock(tsr_thread_log_t *log);

static inline void tsr_profile_leave(tsr_thread_log_t *timed)
{
    if (timed)
        tsr_profile_stop_clock(timed);
}

int tsr_profile_world_pe(shmem_ctx_t ctx, int pe);

/* Counts `bytes` as sent to each member, if this PE is the root or `root` is -1. With a `size` of
 * -1 the members are the whole team. Returns their number. */
size_t tsr_profile_spread(shmem_team_t team, int start, int log_stride, int size, int root,
                          size_t bytes);

/* Counts the records of an exchange, and returns their bytes. Without `pes`, the destinations are
 * at `offset` in the first array's records. */
size_t tsr_profile_records(shmem_team_t team, const shmemx_array_t *arrays, size_t narrays,
                           const size_t *count, const int *pes, size_t offset, size_t stride);

/* The rest is for life.c. Once, in the thread that started the library: */
void tsr_profile_prepare(size_t trace_events);

void tsr_profile_switch(bool on);

/* What has been recorded so far, in memory from malloc. */
tsr_part_t *tsr_profile_snapshot(const char *ending);

/* Adds functions, files and lines. It starts a process, which takes a while. */
void tsr_profile_name_sites(tsr_part_t *part);

#endif
