/* The teams that are alive, their contexts, and active sets. */
#include "random.h"

enum {
    WORLD,
    WORLD_WITH_CONTEXT,
    SHARED, /* PE 0's */
    FIRST_SPLIT,
    TEAMS = FIRST_SPLIT + 6
};

static struct group teams[TEAMS];
static long psyncs[MAX_EPOCH][SHMEM_SYNC_SIZE];

static void add_member(struct group *group, int pe)
{
    if (pe == me)
        group->rank = group->size;
    group->pes[group->size++] = pe;
}

static struct group subset(const struct group *parent, int start, int stride, int size)
{
    struct group group = {.rank = -1, .team = SHMEM_TEAM_INVALID, .ctx = SHMEM_CTX_DEFAULT};
    for (int i = 0; i < size; i++)
        add_member(&group, parent->pes[start + i * stride]);
    return group;
}

/* The members of PE 0's shared team depend on the launch, so every PE tells its place in it. */
static void find_shared_team(struct group *group)
{
    static int place, places[MAX_PES];
    const bool with_first = shmem_team_translate_pe(SHMEM_TEAM_WORLD, 0, SHMEM_TEAM_SHARED) >= 0;
    place = with_first ? shmem_team_my_pe(SHMEM_TEAM_SHARED) : -1;
    REQUIRE(shmem_int_fcollect(SHMEM_TEAM_WORLD, places, &place, 1) == 0);

    *group = subset(&teams[WORLD], 0, 1, 0);
    group->team = with_first ? SHMEM_TEAM_SHARED : SHMEM_TEAM_INVALID;
    for (int rank = 0; rank < npes; rank++)
        for (int pe = 0; pe < npes; pe++)
            if (places[pe] == rank)
                add_member(group, pe);
}

void groups_open(void)
{
    teams[WORLD] = (struct group){.team = SHMEM_TEAM_WORLD, .ctx = SHMEM_CTX_DEFAULT};
    for (int pe = 0; pe < npes; pe++)
        add_member(&teams[WORLD], pe);
    teams[WORLD_WITH_CONTEXT] = teams[WORLD];
    teams[WORLD_WITH_CONTEXT].own_ctx = true;
    REQUIRE(shmem_ctx_create(SHMEM_CTX_PRIVATE, &teams[WORLD_WITH_CONTEXT].ctx) == 0);
    find_shared_team(&teams[SHARED]);

    for (int i = 0; i < MAX_EPOCH; i++)
        for (int k = 0; k < SHMEM_SYNC_SIZE; k++)
            psyncs[i][k] = SHMEM_SYNC_VALUE;
}

static bool holds_context(const struct group *group)
{
    return group->own_ctx && group->rank >= 0;
}

static void destroy(struct group *group)
{
    const bool leave_context_to_team = draw(2);
    if (holds_context(group))
        (leave_context_to_team ? shmem_ctx_quiet : shmem_ctx_destroy)(group->ctx);
    if (group->size > 0)
        shmem_team_destroy(group->team);
}

void groups_close(void)
{
    shmem_ctx_destroy(teams[WORLD_WITH_CONTEXT].ctx);
    for (int i = FIRST_SPLIT; i < TEAMS; i++)
        destroy(&teams[i]);
}

void quiet_all_contexts(void)
{
    shmem_quiet();
    for (int i = 0; i < TEAMS; i++)
        if (holds_context(&teams[i]))
            shmem_ctx_quiet(teams[i].ctx);
}

void expect_psyncs_restored(void)
{
    for (int i = 0; i < MAX_EPOCH; i++)
        for (int k = 0; k < SHMEM_SYNC_SIZE; k++)
            REQUIRE(psyncs[i][k] == SHMEM_SYNC_VALUE);
}

static int draw_int(int limit)
{
    return (int)draw((size_t)limit);
}

/* Members of `parent`, `stride` apart: half of the time as many as fit. */
static int draw_range(const struct group *parent, int stride, int *start)
{
    const int most = (parent->size - 1) / stride + 1;
    const int size = draw(2) ? most : 1 + draw_int(most);
    *start = draw_int(parent->size - (size - 1) * stride);
    return size;
}

static const struct group *draw_team(void)
{
    const struct group *const team = &teams[draw(TEAMS)];
    return team->size > 0 ? team : &teams[WORLD];
}

struct group draw_group(void)
{
    if (draw(3) != 0)
        return *draw_team();

    int start;
    const int log_stride = draw(2) ? 0 : draw_int(3);
    const int size = draw_range(&teams[WORLD], 1 << log_stride, &start);
    struct group set = subset(&teams[WORLD], start, 1 << log_stride, size);
    set.active_set = true;
    set.log_stride = log_stride;
    set.psync = psyncs[step % MAX_EPOCH];
    return set;
}

void group_sync(const struct group *group)
{
    if (group->active_set)
        shmem_sync(group->pes[0], group->log_stride, group->size, group->psync);
    else
        REQUIRE(shmem_team_sync(group->team) == 0);
}

static const shmem_team_config_t one_context = {.num_contexts = 1};

static struct group split_strided(const struct group *parent)
{
    int start;
    int stride = draw(2) ? 1 : 1 + draw_int(3);
    const int size = draw_range(parent, stride, &start);
    if (draw(3) == 0) {
        start += (size - 1) * stride;
        stride = size > 1 ? -stride : 0;
    }
    struct group child = subset(parent, start, stride, size);
    if (parent->rank >= 0)
        REQUIRE(shmem_team_split_strided(parent->team, start, stride, size, &one_context,
                                         SHMEM_TEAM_NUM_CONTEXTS, &child.team) == 0);
    return child;
}

/* One row or column lives on; the others are destroyed at once. */
static struct group split_2d(const struct group *parent)
{
    const int xrange = 1 + draw_int(parent->size + 1);
    const int width = xrange < parent->size ? xrange : parent->size;
    const int chosen = draw_int(parent->size);
    const int x = chosen % width;
    const int after_row_start = parent->size - (chosen - x);
    const size_t axis = draw(2);
    struct group child =
        axis == 0 ? subset(parent, chosen - x, 1, after_row_start < width ? after_row_start : width)
                  : subset(parent, x, width, (parent->size - 1 - x) / width + 1);
    if (parent->rank < 0)
        return child;

    shmem_team_t axes[2];
    REQUIRE(shmem_team_split_2d(parent->team, xrange, &one_context, SHMEM_TEAM_NUM_CONTEXTS,
                                &axes[0], &one_context, SHMEM_TEAM_NUM_CONTEXTS, &axes[1]) == 0);
    for (size_t i = 0; i < 2; i++) {
        if (i == axis && child.rank >= 0)
            child.team = axes[i];
        else
            shmem_team_destroy(axes[i]);
    }
    return child;
}

void split_step(void)
{
    const struct group *const parent = draw_team();
    struct group child = draw(4) ? split_strided(parent) : split_2d(parent);
    child.own_ctx = draw(2);

    REQUIRE(shmem_team_my_pe(child.team) == child.rank);
    if (child.rank >= 0) {
        REQUIRE(shmem_team_n_pes(child.team) == child.size);
        for (int rank = 0; rank < child.size; rank++)
            REQUIRE(shmem_team_translate_pe(child.team, rank, SHMEM_TEAM_WORLD) == child.pes[rank]);
    }
    if (holds_context(&child))
        REQUIRE(shmem_team_create_ctx(child.team, 0, &child.ctx) == 0);

    struct group *const slot = &teams[FIRST_SPLIT + draw(TEAMS - FIRST_SPLIT)];
    destroy(slot);
    *slot = child;
}
