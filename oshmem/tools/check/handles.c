/* The teams and contexts that are live. */
#include "oshmem/tools/check/private.h"

static tsr_registry_t teams = {.lock = PTHREAD_RWLOCK_INITIALIZER};
static tsr_registry_t contexts = {.lock = PTHREAD_RWLOCK_INITIALIZER};
static tsr_context_record_t *default_context;

static TSR_PER_THREAD struct {
    uint64_t removals;
    shmem_ctx_t handle;
    tsr_context_record_t *record;
} recent;

tsr_team_record_t *tsr_chk_find_team(shmem_team_t team)
{
    return (tsr_team_record_t *)tsr_registry_find(&teams, team);
}

tsr_context_record_t *tsr_chk_find_context(shmem_ctx_t ctx)
{
    if (ctx == SHMEM_CTX_DEFAULT)
        return default_context;
    const uint64_t removals = contexts.removals;
    if (recent.handle != ctx || recent.removals != removals || !recent.record) {
        recent.record = (tsr_context_record_t *)tsr_registry_find(&contexts, ctx);
        recent.handle = ctx;
        recent.removals = removals;
    }
    return recent.record;
}

/* A context leaves the registry before the library destroys it, so it outlives its visit. */
void tsr_chk_each_context(void (*visit)(tsr_context_record_t *, const tsr_call_t *),
                          const tsr_call_t *call)
{
    pthread_rwlock_rdlock(&contexts.lock);
    for (tsr_object_t *object = contexts.first; object; object = object->next)
        visit((tsr_context_record_t *)object, call);
    pthread_rwlock_unlock(&contexts.lock);
}

static _Noreturn void not_live(const tsr_call_t *call, tsr_registry_t *registry, const char *kind,
                               const void *handle)
{
    tsr_object_t grave;
    if (tsr_registry_grave(registry, handle, &grave))
        tsr_chk_fail(call, "the %s %p was destroyed in %s.\nIt was made in %s.", kind, handle,
                     tsr_chk_where(grave.ended).text, tsr_chk_where(grave.made).text);
    tsr_chk_fail(call, "the %s %p was destroyed, or never made.", kind, handle);
}

void tsr_chk_context(const tsr_call_t *call, shmem_ctx_t ctx)
{
    if (ctx != SHMEM_CTX_INVALID && !tsr_chk_find_context(ctx))
        not_live(call, &contexts, "context", ctx);
}

void tsr_chk_team(const tsr_call_t *call, shmem_team_t team)
{
    if (team != SHMEM_TEAM_INVALID && !tsr_chk_find_team(team))
        not_live(call, &teams, "team", team);
}

void tsr_chk_context_made(const tsr_call_t *call, shmem_team_t team, shmem_ctx_t ctx)
{
    if (ctx == SHMEM_CTX_INVALID)
        return;
    tsr_context_record_t *const context = tsr_malloc(sizeof *context);
    *context =
        (tsr_context_record_t){.object = {.start = (uintptr_t)ctx, .size = 1, .made = call->site},
                               .team = team,
                               .self = TSR_REAL(pshmem_team_my_pe)(team),
                               .loans.lock = PTHREAD_MUTEX_INITIALIZER,
                               .of_shared = tsr_chk_find_team(team)->of_shared};
    tsr_race_context_made(context);
    tsr_registry_add(&contexts, &context->object);
}

void tsr_chk_context_ends(const tsr_call_t *call, shmem_ctx_t ctx)
{
    tsr_context_record_t *const context = tsr_chk_find_context(ctx);
    if (!context || context == default_context)
        return;
    tsr_chk_quiet(call, ctx);
    tsr_race_context_ends(context);
    tsr_registry_remove(&contexts, &context->object, call->site);
    free(context->loans.list);
    free(context);
}

static void add_team(void *site, uint64_t id, shmem_team_t team, bool of_shared)
{
    tsr_team_record_t *const record = tsr_calloc(1, sizeof *record);
    record->object = (tsr_object_t){.start = (uintptr_t)team, .size = 1, .made = site};
    record->blocking =
        (tsr_stream_t){.id = id,
                       .leader = TSR_REAL(pshmem_team_translate_pe)(team, 0, SHMEM_TEAM_WORLD),
                       .rank = TSR_REAL(pshmem_team_my_pe)(team),
                       .size = TSR_REAL(pshmem_team_n_pes)(team)};
    record->nonblocking = record->blocking;
    record->nonblocking.id = ~id;
    record->of_shared = of_shared;
    tsr_registry_add(&teams, &record->object);
}

/* The members agree on the id without a message. Teams of one axis share it, but no PE. */
void tsr_chk_team_made(const tsr_call_t *call, shmem_team_t parent, int axis, shmem_team_t team)
{
    if (team == SHMEM_TEAM_INVALID)
        return;
    const tsr_stream_t *const origin = &tsr_chk_find_team(parent)->blocking;
    add_team(call->site, tsr_chk_mix(tsr_chk_mix(origin->id, origin->calls), (uint64_t)axis + 1),
             team, tsr_chk_find_team(parent)->of_shared);
}

static shmem_ctx_t any_context_of(shmem_team_t team)
{
    pthread_rwlock_rdlock(&contexts.lock);
    const tsr_object_t *object = contexts.first;
    while (object && ((const tsr_context_record_t *)object)->team != team)
        object = object->next;
    shmem_ctx_t ctx = object ? (shmem_ctx_t)object->start : SHMEM_CTX_INVALID;
    pthread_rwlock_unlock(&contexts.lock);
    return ctx;
}

void tsr_chk_team_ends(const tsr_call_t *call, shmem_team_t team)
{
    tsr_team_record_t *const record = tsr_chk_find_team(team);
    if (!record || team == SHMEM_TEAM_WORLD || team == SHMEM_TEAM_SHARED)
        return;
    tsr_chk_post(call, &record->blocking, &(tsr_meeting_t){"destroy", "", "", 0}, 0);
    for (shmem_ctx_t ctx; (ctx = any_context_of(team)) != SHMEM_CTX_INVALID;)
        tsr_chk_context_ends(call, ctx);
    tsr_registry_remove(&teams, &record->object, call->site);
    free(record);
}

static void drop_loans(tsr_context_record_t *context, const tsr_call_t *unused)
{
    (void)unused;
    free(context->loans.list);
}

void tsr_chk_handles_start(void)
{
    tsr_chk_each_context(drop_loans, NULL);
    tsr_registry_clear(&contexts);
    tsr_registry_clear(&teams);
    add_team(NULL, tsr_chk_mix(0, 1), SHMEM_TEAM_WORLD, false);
    add_team(NULL, tsr_chk_mix(0, 2), SHMEM_TEAM_SHARED, true);
    tsr_chk_context_made(&(tsr_call_t){0}, SHMEM_TEAM_WORLD, SHMEM_CTX_DEFAULT);
    default_context = (tsr_context_record_t *)tsr_registry_find(&contexts, SHMEM_CTX_DEFAULT);
}
