#include "oshmem/core/rma/context.h"

#include "oshmem/core/memory/segment.h"
#include "oshmem/core/rma/shortcut.h"

#include <stdlib.h>

enum {
    QUIET_BATCH = 256 /* PEs whose flushes are under way together */
};

tsr_context_t tsr_default_context;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static tsr_context_t *contexts; /* those that the program made */

void tsr_contexts_start(void)
{
    tsr_default_context = (tsr_context_t){.routes.is_default = true, .team = SHMEM_TEAM_WORLD};
}

tsr_ctx_t *tsr_default_ctx(void)
{
    return &tsr_default_context.routes;
}

shmem_ctx_t tsr_context_create(shmem_team_t team, const tsr_group_t *group)
{
    tsr_context_t *const context = calloc(1, sizeof *context);
    if (!context)
        return SHMEM_CTX_INVALID;
    if (!group->pes)
        context->view = (tsr_view_context_t){(unsigned)group->size, group->start, group->stride};
    context->team = team;
    context->group = group;
    tsr_shortcuts_init(context);
    pthread_mutex_lock(&lock);
    context->next = contexts;
    contexts = context;
    pthread_mutex_unlock(&lock);
    return (shmem_ctx_t)context;
}

/* Destroys the first context that is `wanted` and in `group`; NULL matches any. */
static bool destroy_first(const tsr_context_t *wanted, const tsr_group_t *group)
{
    pthread_mutex_lock(&lock);
    tsr_context_t **link = &contexts;
    while (*link && ((wanted && *link != wanted) || (group && (*link)->group != group)))
        link = &(*link)->next;
    tsr_context_t *const context = *link;
    if (context)
        *link = context->next;
    pthread_mutex_unlock(&lock);
    if (!context)
        return false;
    tsr_spml_release(&context->routes);
    tsr_shortcuts_free(context);
    free(context);
    return true;
}

void tsr_contexts_destroy(const tsr_group_t *group)
{
    while (destroy_first(NULL, group))
        continue;
}

int tsr_check_pe(const char *routine, shmem_ctx_t ctx, int pe)
{
    tsr_require_running(routine);
    if (ctx == SHMEM_CTX_INVALID)
        tsr_fatal(routine, "the context is SHMEM_CTX_INVALID.\nCheck what its creation returned.");
    const int world_pe = tsr_context_pe(ctx, pe);
    if ((unsigned)world_pe < tsr_state.npes)
        return world_pe;
    if (tsr_context(ctx)->team == SHMEM_TEAM_WORLD)
        tsr_fatal(routine, "PE %d is out of range: the job has %d.\nUse a PE from 0 to %d.", pe,
                  tsr_state.job.npes, tsr_state.job.npes - 1);
    tsr_fatal(routine,
              "PE %d is out of range: the context's team has %d.\n"
              "On a team's context, PE numbers are the team's.",
              pe, tsr_context(ctx)->group->size);
}

tsr_target_t tsr_check_target(const char *routine, shmem_ctx_t ctx, const char *argument,
                              const void *address, size_t bytes, int pe, tsr_access_t access)
{
    const int world_pe = tsr_check_pe(routine, ctx, pe);
    const tsr_symm_t place = tsr_symm_check(routine, argument, address, bytes, access);
    if (tsr_symm_segment(place) >= TSR_SEGMENT_STATIC && !tsr_same_program(world_pe))
        tsr_fatal(routine,
                  "%s %p is static data, but PE %d runs another executable.\n"
                  "Between different programs only memory from shmem_malloc is symmetric.",
                  argument, address, world_pe);
    char *const mapped = tsr_symm_ptr(place, world_pe);
    if (!mapped && tsr_shortcut.spml.peer && tsr_state.rma_npes)
        tsr_shortcut_open(tsr_context(ctx), world_pe);
    return (tsr_target_t){&tsr_context(ctx)->routes, place, world_pe, mapped};
}

void tsr_api_ctx_destroy(const char *routine, shmem_ctx_t ctx)
{
    if (ctx == SHMEM_CTX_INVALID)
        return;
    tsr_require_running(routine);
    if (ctx == SHMEM_CTX_DEFAULT)
        tsr_fatal(routine, "SHMEM_CTX_DEFAULT cannot be destroyed.");
    if (!destroy_first(tsr_context(ctx), NULL))
        tsr_fatal(routine,
                  "%p is not a live context.\nDestroy each once; destroying a team destroys its "
                  "contexts.",
                  (void *)ctx);
}

int tsr_api_ctx_get_team(const char *routine, shmem_ctx_t ctx, shmem_team_t *team)
{
    tsr_require_running(routine);
    *team = ctx == SHMEM_CTX_INVALID ? SHMEM_TEAM_INVALID : tsr_context(ctx)->team;
    return ctx == SHMEM_CTX_INVALID;
}

/* A session is a hint that operations may be batched. Stores gain nothing from that, and messages
 * are batched whenever they follow each other closely. */
void tsr_api_ctx_session_start(const char *routine, shmem_ctx_t ctx, long options,
                               const shmem_ctx_session_config_t *config, long mask)
{
    (void)ctx;
    (void)options;
    (void)config;
    (void)mask;
    tsr_require_running(routine);
}

/* Sends what is being held for a batch. */
void tsr_api_ctx_session_stop(const char *routine, shmem_ctx_t ctx)
{
    tsr_require_running(routine);
    if (ctx != SHMEM_CTX_INVALID)
        tsr_spml_progress(false);
}

void tsr_api_pe_quiet(const char *routine, shmem_ctx_t ctx, const int *pes, size_t count)
{
    tsr_require_running(routine);
    if (count == 0 || ctx == SHMEM_CTX_INVALID)
        return;
    tsr_check_buffer(routine, "target_pes", pes);
    for (size_t done = 0; done < count; done += QUIET_BATCH) {
        int world_pes[QUIET_BATCH];
        const size_t batch = tsr_min(count - done, QUIET_BATCH);
        for (size_t i = 0; i < batch; i++)
            world_pes[i] = tsr_check_pe(routine, ctx, pes[done + i]);
        tsr_spml_quiet_pes(&tsr_context(ctx)->routes, world_pes, batch);
    }
}
