/* Contexts: PE numbering, and what fence and quiet must cover. */
#ifndef OSHMEM_CORE_RMA_CONTEXT_H
#define OSHMEM_CORE_RMA_CONTEXT_H

#include "mca/spml/base/base.h"
#include "oshmem/core/state/state.h"

#include <shmem.h>
#include <tessera/api/view.h>
#include <tessera/group.h>

typedef struct tsr_context {
    tsr_view_context_t view; /* first, for <shmem.h> */
    tsr_ctx_t routes;
    _Atomic(_Atomic(void *) *) peers;        /* by world PE: see shortcut.h */
    _Atomic(_Atomic(void *) *) atomic_peers; /* the same, if atomics go that way too */
    const tsr_group_t *group;
    shmem_team_t team;
    struct tsr_context *next;
    _Atomic uint64_t writes, reads; /* see counting.h */
} tsr_context_t;

extern TSR_HIDDEN tsr_context_t tsr_default_context;

void tsr_contexts_start(void);

/* Makes a context whose PE numbers are `group`'s ranks. */
shmem_ctx_t tsr_context_create(shmem_team_t team, const tsr_group_t *group);

/* Completes and frees the contexts of one group, or with NULL all of them. */
void tsr_contexts_destroy(const tsr_group_t *group);

/* The world PE that `pe` means in a context, or -1. */
TSR_INLINE int tsr_context_pe(shmem_ctx_t ctx, int pe)
{
    if (ctx == SHMEM_CTX_DEFAULT)
        return pe;
    if (TSR_UNLIKELY(ctx == SHMEM_CTX_INVALID))
        return -1;
    const tsr_group_t *const group = ((const tsr_context_t *)ctx)->group;
    return TSR_LIKELY((unsigned)pe < (unsigned)group->size) ? tsr_group_pe(group, pe) : -1;
}

TSR_INLINE tsr_context_t *tsr_context(shmem_ctx_t ctx)
{
    return ctx == SHMEM_CTX_DEFAULT ? &tsr_default_context : (tsr_context_t *)ctx;
}

/* A remote operand that has passed every check. */
typedef struct tsr_target {
    tsr_ctx_t *routes;
    tsr_symm_t place;
    int pe;       /* in the world */
    char *mapped; /* or NULL */
} tsr_target_t;

/* The slow paths' checks. A failure ends the job. tsr_check_pe returns the world PE. */
int tsr_check_pe(const char *routine, shmem_ctx_t ctx, int pe);
tsr_target_t tsr_check_target(const char *routine, shmem_ctx_t ctx, const char *argument,
                              const void *address, size_t bytes, int pe, tsr_access_t access);

void tsr_api_ctx_destroy(const char *routine, shmem_ctx_t ctx);
int tsr_api_ctx_get_team(const char *routine, shmem_ctx_t ctx, shmem_team_t *team);
void tsr_api_ctx_session_start(const char *routine, shmem_ctx_t ctx, long options,
                               const shmem_ctx_session_config_t *config, long mask);
void tsr_api_ctx_session_stop(const char *routine, shmem_ctx_t ctx);
void tsr_api_pe_quiet(const char *routine, shmem_ctx_t ctx, const int *pes, size_t count);

TSR_INLINE void tsr_api_fence(const char *routine, shmem_ctx_t ctx)
{
    tsr_require_running(routine);
    if (ctx != SHMEM_CTX_INVALID)
        tsr_spml_fence(&tsr_context(ctx)->routes);
}

TSR_INLINE void tsr_api_quiet(const char *routine, shmem_ctx_t ctx)
{
    tsr_require_running(routine);
    if (ctx != SHMEM_CTX_INVALID)
        tsr_spml_quiet(&tsr_context(ctx)->routes);
}

#endif
