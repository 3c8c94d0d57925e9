/* What the generated wrappers call: the checks, without C types. docs/checking.md describes them.
 * A check that fails ends the job. What the library itself refuses clearly is left to it. */
#ifndef OSHMEM_TOOLS_CHECK_CHECK_H
#define OSHMEM_TOOLS_CHECK_CHECK_H

#include "opal/util/binding.h"
#include "oshmem/tools/interpose/interpose.h"

typedef struct tsr_call {
    const char *routine;
    void *site;      /* the return address */
    uint16_t number; /* in tsr_chk_routines */
} tsr_call_t;

extern const char *const tsr_chk_routines[];
extern const size_t tsr_chk_routine_count;

#define TSR_CALL(name, number)                                                                     \
    {                                                                                              \
        tsr_program_routine(name), tsr_program_site(name, __builtin_return_address(0)), number     \
    }

/* threads.c. False if the library is not running: then nothing else may be called. */
bool tsr_chk_enter(const tsr_call_t *call, bool any_thread);
void tsr_chk_leave(void);

/* access.c. Strides and counts are in elements. */
typedef enum tsr_direction {
    TSR_PUT,
    TSR_GET
} tsr_direction_t;

void tsr_chk_remote(const tsr_call_t *call, const void *address, size_t bytes, int pe);
void tsr_chk_atomic(const tsr_call_t *call, const void *address, size_t width, int pe);
void tsr_chk_transfer(const tsr_call_t *call, shmem_ctx_t ctx, tsr_direction_t direction,
                      const void *dest, const void *source, size_t count, size_t width, int pe);
void tsr_chk_strided(const tsr_call_t *call, const void *address, ptrdiff_t stride, size_t block,
                     size_t count, size_t width, int pe);
void tsr_chk_signal(const tsr_call_t *call, const void *dest, size_t count, size_t width,
                    const uint64_t *signal, int pe);
void tsr_chk_watch(const tsr_call_t *call, const void *ivars, size_t count, size_t width,
                   const int *status, const size_t *indices, bool blocks);

/* sources.c. A put is `ordered` if its target can learn that it has arrived. */
void tsr_chk_lend(const tsr_call_t *call, shmem_ctx_t ctx, const void *source, size_t count,
                  size_t width, int pe, bool ordered);
void tsr_chk_fence(shmem_ctx_t ctx);
void tsr_chk_quiet(const tsr_call_t *call, shmem_ctx_t ctx);
void tsr_chk_quiet_pes(const tsr_call_t *call, shmem_ctx_t ctx, const int *pes, size_t count);

/* handles.c */
void tsr_chk_context(const tsr_call_t *call, shmem_ctx_t ctx);
void tsr_chk_context_made(const tsr_call_t *call, shmem_team_t team, shmem_ctx_t ctx);
void tsr_chk_context_ends(const tsr_call_t *call, shmem_ctx_t ctx);
void tsr_chk_team(const tsr_call_t *call, shmem_team_t team);
void tsr_chk_team_made(const tsr_call_t *call, shmem_team_t parent, int axis, shmem_team_t team);
void tsr_chk_team_ends(const tsr_call_t *call, shmem_team_t team);

/* collectives.c */
typedef enum tsr_shape {
    TSR_SHAPE_SYNC,
    TSR_SHAPE_BARRIER,
    TSR_SHAPE_BROADCAST,
    TSR_SHAPE_COLLECT,
    TSR_SHAPE_FCOLLECT,
    TSR_SHAPE_ALLTOALL,
    TSR_SHAPE_REDUCE,
} tsr_shape_t;

typedef struct tsr_collective {
    const char *identity; /* equal for routines that may meet: the operation and the type */
    tsr_shape_t shape;
    shmem_team_t team;
    bool active_set;
    int PE_start, logPE_stride, PE_size;
    const long *pSync;
    const void *dest, *source, *pWrk;
    size_t count, width;
    ptrdiff_t dst, sst;
    int PE_root;
    bool nonblocking;
} tsr_collective_t;

/* `format` gives the arguments that must be equal on all members. The result is for
 * tsr_chk_requested, if the collective is non-blocking. */
uint64_t tsr_chk_collective(const tsr_call_t *call, const tsr_collective_t *collective,
                            const char *format, ...) TSR_PRINTF(3, 4);
void tsr_chk_requested(uint64_t ticket, shmemx_request_handle_t handle);
void tsr_chk_await(const tsr_call_t *call, shmemx_request_handle_t handle, bool blocks);

/* heap.c. One description serves allocating, resizing and freeing. */
typedef struct tsr_allocation {
    const char *identity;
    void *ptr;
    size_t count, size, alignment;
    bool zeroed, nonblocking;
} tsr_allocation_t;

/* Returns how many bytes to ask the library for. */
size_t tsr_chk_allocating(const tsr_call_t *call, const tsr_allocation_t *allocation);
void tsr_chk_allocated(const tsr_call_t *call, const tsr_allocation_t *allocation, void *block);

/* locks.c */
void tsr_chk_locking(const tsr_call_t *call, const void *lock, size_t width, bool blocks);
void tsr_chk_locked(const tsr_call_t *call, const void *lock);
void tsr_chk_unlocking(const tsr_call_t *call, const void *lock);

#endif
