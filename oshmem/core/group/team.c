#include "oshmem/core/group/team.h"

#include "mca/scoll/base/base.h"
#include "oshmem/core/group/collective.h"
#include "oshmem/core/group/group.h"
#include "oshmem/core/memory/segment.h"
#include "oshmem/core/rma/context.h"
#include "oshmem/core/state/events.h"
#include "oshmem/core/state/parameters.h"

#include <stdlib.h>

enum {
    WORLD,
    SHARED,
    PREDEFINED
};
enum {
    SERIAL_BITS = 34
};

/* A handle points into one table, so a stale or wild one can be told from a live one. */
typedef struct team {
    tsr_group_t *group; /* NULL while the entry is free or only reserved */
    int num_contexts;
    struct team *next_free;
} team_t;

/* One of the teams that a split makes, in the parent's ranks. */
typedef struct part {
    int start, stride, size;
    const shmem_team_config_t *config;
    long mask;
    shmem_team_t *handle;
    const int
        *pes; /* or NULL; else the members in the world, with the range that of this PE alone */
    int pe_count;
} part_t;

tsr_group_t *tsr_world;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static team_t *teams;
static size_t capacity;
static atomic_size_t used; /* entries past this have never been, and are not initialised */
static team_t *free_teams;
static _Atomic uint64_t serial;

void tsr_teams_start(void)
{
    const tsr_job_t *const job = &tsr_state.job;
    capacity = PREDEFINED + (size_t)tsr_settings.max_teams;
    teams = tsr_malloc(capacity * sizeof *teams);
    teams[WORLD] = teams[SHARED] = (team_t){0};
    used = PREDEFINED;

    int *const mapped = tsr_calloc((size_t)job->local_count, sizeof *mapped);
    int count = 0;
    for (int i = 0; i < job->local_count; i++)
        if (tsr_state.segments[TSR_SEGMENT_HEAP].mapped[job->local_pes[i]])
            mapped[count++] = job->local_pes[i];
    teams[SHARED].group = tsr_group_of_list(TSR_KEY_SHARED, mapped, count);
    free(mapped);
    teams[WORLD].group = tsr_world = tsr_group_of_range(TSR_KEY_WORLD, 0, 1, job->npes);
    tsr_scoll_attach(teams[SHARED].group);
    tsr_scoll_attach(teams[WORLD].group);
}

void tsr_teams_stop(void)
{
    for (size_t i = 0; i < used; i++)
        tsr_group_free(teams[i].group);
    free(teams);
    teams = free_teams = NULL;
    tsr_world = NULL;
}

static team_t *find(const char *routine, shmem_team_t handle)
{
    tsr_require_running(routine);
    if (handle == SHMEM_TEAM_WORLD)
        return &teams[WORLD];
    if (handle == SHMEM_TEAM_SHARED)
        return &teams[SHARED];
    if (handle == SHMEM_TEAM_INVALID)
        tsr_fatal(routine,
                  "the team is SHMEM_TEAM_INVALID.\nOnly a team's members may make the call.");
    const size_t offset = (uintptr_t)handle - (uintptr_t)teams;
    if (offset / sizeof *teams >= used || offset % sizeof *teams || !((team_t *)handle)->group)
        tsr_fatal(routine, "%p is not a live team.\nIt was destroyed, or never made.",
                  (void *)handle);
    return (team_t *)handle;
}

tsr_group_t *tsr_team_group_slow(const char *routine, shmem_team_t team)
{
    return find(routine, team)->group;
}

/* NULL for SHMEM_TEAM_INVALID, for which most routines define a result. */
static tsr_group_t *group_or_null(const char *routine, shmem_team_t team)
{
    tsr_require_running(routine);
    return team == SHMEM_TEAM_INVALID ? NULL : tsr_team_group(routine, team);
}

static team_t *reserve(void)
{
    pthread_mutex_lock(&lock);
    team_t *team = free_teams;
    if (team) {
        free_teams = team->next_free;
    } else if (used < capacity) {
        team = &teams[used];
        *team = (team_t){0};
        used++;
    }
    pthread_mutex_unlock(&lock);
    return team;
}

static void release(team_t *team)
{
    pthread_mutex_lock(&lock);
    *team = (team_t){.next_free = free_teams};
    free_teams = team;
    pthread_mutex_unlock(&lock);
}

static bool wants_contexts(const part_t *part)
{
    return part->mask & SHMEM_TEAM_NUM_CONTEXTS;
}

/* Every PE offers a number that nobody else can, and the largest names the new teams. The same
 * reduction tells all of any one's failure. */
static int split(const char *routine, tsr_group_t *parent, const part_t *parts, int count)
{
    enum {
        FAILED,
        ID,
        WORDS
    };
    uint64_t words[WORDS] = {0, (uint64_t)(tsr_state.job.pe + 1) << SERIAL_BITS |
                                    (atomic_fetch_add(&serial, 2) % (UINT64_C(1) << SERIAL_BITS))};
    team_t *made[2] = {NULL, NULL};
    for (int i = 0; i < count; i++) {
        const part_t *const part = &parts[i];
        if (tsr_range_index(parent->rank, part->start, part->stride, part->size) < 0)
            continue;
        made[i] = reserve();
        words[FAILED] |=
            !made[i] || (wants_contexts(part) && (!part->config || part->config->num_contexts < 0));
    }
    tsr_announce(TSR_EVENT_COLLECTIVE, routine, NULL);
    tsr_activity_collective(routine, parent);
    tsr_agree(parent, words, WORDS, TSR_MAX);

    for (int i = 0; i < count; i++) {
        const part_t *const part = &parts[i];
        if (made[i] && words[FAILED]) {
            release(made[i]);
        } else if (made[i]) {
            const tsr_group_key_t key = {words[ID] + (uint64_t)i, 0};
            made[i]->group =
                part->pes ? tsr_group_of_list(key, part->pes, part->pe_count)
                          : tsr_group_of_ranks(key, parent, part->start, part->stride, part->size);
            made[i]->num_contexts =
                wants_contexts(part) && part->config ? part->config->num_contexts : 0;
            tsr_scoll_attach(made[i]->group);
            *part->handle = (shmem_team_t)made[i];
        }
    }
    tsr_activity_end();
    return words[FAILED] ? -1 : 0;
}

static bool is_range_of(const tsr_group_t *group, int start, int stride, int size)
{
    const int64_t last = start + (int64_t)stride * ((int64_t)size - 1);
    return size >= 1 && (stride != 0 || size == 1) && start >= 0 && start < group->size &&
           last >= 0 && last < group->size;
}

int tsr_api_team_split_strided(const char *routine, shmem_team_t parent, int start, int stride,
                               int size, const shmem_team_config_t *config, long mask,
                               shmem_team_t *team)
{
    *team = SHMEM_TEAM_INVALID;
    tsr_group_t *const group = group_or_null(routine, parent);
    if (!group || !is_range_of(group, start, stride, size))
        return -1;
    return split(routine, group,
                 &(part_t){start, size > 1 ? stride : 1, size, config, mask, team, NULL, 0}, 1);
}

int tsr_api_team_split_2d(const char *routine, shmem_team_t parent, int xrange,
                          const shmem_team_config_t *x_config, long x_mask, shmem_team_t *x_team,
                          const shmem_team_config_t *y_config, long y_mask, shmem_team_t *y_team)
{
    *x_team = *y_team = SHMEM_TEAM_INVALID;
    tsr_group_t *const group = group_or_null(routine, parent);
    if (!group || xrange < 1)
        return -1;
    const int width = xrange < group->size ? xrange : group->size;
    const int x = group->rank % width;
    const int row = group->rank - x;
    const part_t parts[] = {
        {row, 1, group->size - row < width ? group->size - row : width, x_config, x_mask, x_team,
         NULL, 0},
        {x, width, (group->size - x - 1) / width + 1, y_config, y_mask, y_team, NULL, 0},
    };
    return split(routine, group, parts, 2);
}

/* Cray's routines have no result. */
static void split_or_fail(const char *routine, tsr_group_t *parent, const part_t *part)
{
    if (split(routine, parent, part, 1) != 0)
        tsr_fatal(routine, "a PE has too many teams.\nDestroy some, or raise oshmem_max_teams.");
}

static int by_value(const void *a, const void *b)
{
    return (*(const uint64_t *)a > *(const uint64_t *)b) -
           (*(const uint64_t *)a < *(const uint64_t *)b);
}

void tsr_api_team_split_color(const char *routine, shmem_team_t parent, int color, int key,
                              shmem_team_t *team)
{
    tsr_group_t *const group = tsr_team_group(routine, parent);
    if (color < -1)
        tsr_fatal(routine, "the color is %d.\nUse 0 or more, or SHMEM_COLOR_UNDEFINED.", color);
    *team = SHMEM_TEAM_INVALID;

    /* Each rank's color, and below it the key, shifted so that it sorts without a sign. */
    uint64_t *const words = tsr_calloc((size_t)group->size, sizeof *words);
    words[group->rank] = (uint64_t)(uint32_t)color << 32 | (uint64_t)((int64_t)key - INT32_MIN);
    tsr_announce(TSR_EVENT_COLLECTIVE, routine, NULL);
    tsr_activity_collective(routine, group);
    tsr_agree(group, words, (size_t)group->size, TSR_MAX);
    tsr_activity_end();

    int count = 0;
    for (int rank = 0; rank < group->size; rank++)
        if (words[rank] >> 32 == (uint32_t)color)
            words[count++] = words[rank] << 32 | (uint64_t)rank;
    qsort(words, (size_t)count, sizeof *words, by_value);
    int *const pes = tsr_calloc((size_t)count, sizeof *pes);
    for (int i = 0; i < count; i++)
        pes[i] = tsr_group_pe(group, (int)(uint32_t)words[i]);
    split_or_fail(routine, group, &(part_t){group->rank, 1, color >= 0, NULL, 0, team, pes, count});
    free(pes);
    free(words);
}

/* The members agree on the team's name in a group of their own, which its bounds name. */
void tsr_api_team_create(const char *routine, shmem_team_t parent, int start, int stride, int size,
                         shmem_team_t *team)
{
    const tsr_group_t *const group = tsr_team_group(routine, parent);
    if (!is_range_of(group, start, stride, size))
        tsr_fatal(routine, "start %d, stride %d and size %d are not PEs of a team of %d.", start,
                  stride, size, group->size);
    *team = SHMEM_TEAM_INVALID;
    stride = size > 1 ? stride : 1;
    if (tsr_range_index(group->rank, start, stride, size) < 0)
        return;
    const uint64_t bounds =
        (uint64_t)start << 42 ^ (uint64_t)(uint32_t)stride << 21 ^ (uint64_t)size;
    const tsr_group_key_t key = {TSR_KEY_FOUNDERS.id,
                                 tsr_key_hash(tsr_core_group(group)->key, bounds, 56)};
    tsr_group_t *const founders = tsr_group_of_ranks(key, group, start, stride, size);
    tsr_scoll_attach(founders);
    split_or_fail(routine, founders, &(part_t){0, 1, size, NULL, 0, team, NULL, 0});
    tsr_group_free(founders);
}

void tsr_api_team_destroy_at(const char *routine, shmem_team_t *team)
{
    tsr_api_team_destroy(routine, *team);
    *team = SHMEM_TEAM_INVALID;
}

void tsr_api_team_destroy(const char *routine, shmem_team_t handle)
{
    if (handle == SHMEM_TEAM_INVALID)
        return;
    team_t *const team = find(routine, handle);
    if (team < teams + PREDEFINED)
        tsr_fatal(routine, "a predefined team cannot be destroyed.");
    tsr_announce(TSR_EVENT_COLLECTIVE, routine, NULL);
    tsr_contexts_destroy(team->group);
    /* A listener's calls are activities of their own, so they come first. */
    tsr_announce(TSR_EVENT_TEAM_DESTROY, routine, team->group);
    tsr_activity_collective(routine, team->group);
    tsr_group_free(team->group);
    release(team);
}

int tsr_api_team_my_pe(const char *routine, shmem_team_t team)
{
    const tsr_group_t *const group = group_or_null(routine, team);
    return group ? group->rank : -1;
}

int tsr_api_team_n_pes(const char *routine, shmem_team_t team)
{
    const tsr_group_t *const group = group_or_null(routine, team);
    return group ? group->size : -1;
}

int tsr_api_team_get_config(const char *routine, shmem_team_t team, long mask,
                            shmem_team_config_t *config)
{
    if (!group_or_null(routine, team) || (mask && !config))
        return -1;
    if (mask & SHMEM_TEAM_NUM_CONTEXTS)
        config->num_contexts = find(routine, team)->num_contexts;
    return 0;
}

int tsr_api_team_translate_pe(const char *routine, shmem_team_t from, int pe, shmem_team_t to)
{
    const tsr_group_t *const source = group_or_null(routine, from);
    const tsr_group_t *const dest = group_or_null(routine, to);
    if (!source || !dest || pe < 0 || pe >= source->size)
        return -1;
    return tsr_group_rank(dest, tsr_group_pe(source, pe));
}

/* The options are promises that would let a context do with less locking. It takes none on mapped
 * memory as it is, nor on a device while one thread keeps using it. Contexts are not reserved, so a
 * team may have more than it asked for. */
int tsr_api_team_create_ctx(const char *routine, shmem_team_t team, long options, shmem_ctx_t *ctx)
{
    (void)options;
    const tsr_group_t *const group = group_or_null(routine, team);
    *ctx = group ? tsr_context_create(team, group) : SHMEM_CTX_INVALID;
    return *ctx == SHMEM_CTX_INVALID ? -1 : 0;
}

void *tsr_api_team_ptr(const char *routine, shmem_team_t team, const void *address, int pe)
{
    const tsr_group_t *const group = group_or_null(routine, team);
    tsr_symm_t place;
    if (!group || pe < 0 || pe >= group->size || !tsr_symm_find(address, 1, &place))
        return NULL;
    const int world_pe = tsr_group_pe(group, pe);
    if (!tsr_state.segments[TSR_SEGMENT_HEAP].mapped[world_pe] ||
        (tsr_symm_segment(place) != TSR_SEGMENT_HEAP && !tsr_same_program(world_pe)))
        return NULL;
    return tsr_symm_ptr(place, world_pe);
}
