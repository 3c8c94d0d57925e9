/* Teams, and the contexts that belong to them. */
#include "../cases.h"

static shmem_team_t split(shmem_team_t parent, int start, int stride, int size)
{
    shmem_team_t team = SHMEM_TEAM_WORLD;
    CHECK_EQ(shmem_team_split_strided(parent, start, stride, size, NULL, 0, &team), 0);
    return team;
}

/* The team is the world's PEs start, start + stride and so on, by every way of asking. */
static void expect_members(shmem_team_t team, int start, int stride, int size)
{
    static int own, all[1024];
    CHECK((size_t)size <= COUNT_OF(all));
    CHECK_EQ(shmem_team_n_pes(team), size);
    CHECK_EQ(start + stride * shmem_team_my_pe(team), me);
    own = me;
    CHECK_EQ(shmem_int_fcollect(team, all, &own, 1), 0);
    for (int rank = 0; rank < size; rank++) {
        const int pe = start + stride * rank;
        CHECK_EQ(all[rank], pe);
        CHECK_EQ(shmem_team_translate_pe(team, rank, SHMEM_TEAM_WORLD), pe);
        CHECK_EQ(shmem_team_translate_pe(SHMEM_TEAM_WORLD, pe, team), rank);
    }
    shmem_team_sync(team);
}

static void a_negative_stride_reverses(void)
{
    const shmem_team_t team = split(SHMEM_TEAM_WORLD, npes - 1, -1, npes);
    expect_members(team, npes - 1, -1, npes);
    shmem_team_destroy(team);
}

static void non_members_get_invalid_and_zero(void)
{
    const shmem_team_t even = split(SHMEM_TEAM_WORLD, 0, 2, (npes + 1) / 2);
    CHECK_EQ(even == SHMEM_TEAM_INVALID, me % 2);
    if (me % 2 == 0) {
        expect_members(even, 0, 2, (npes + 1) / 2);
        CHECK_EQ(shmem_team_translate_pe(SHMEM_TEAM_WORLD, 1, even), -1);
    }
    shmem_team_destroy(even);
}

static void nested_strides_are_relative_to_the_parent(void)
{
    const int half = (npes + 1) / 2;
    const shmem_team_t reversed = split(SHMEM_TEAM_WORLD, npes - 1, -1, npes);
    const shmem_team_t alternate = split(reversed, 0, 2, half);
    shmem_team_destroy(reversed); /* a child outlives its parent */
    CHECK_EQ(alternate == SHMEM_TEAM_INVALID, (npes - 1 - me) % 2);
    if (alternate == SHMEM_TEAM_INVALID)
        return;
    const shmem_team_t forward = split(alternate, half - 1, -1, half);
    expect_members(alternate, npes - 1, -2, half);
    expect_members(forward, (npes - 1) % 2, 2, half);
    CHECK_EQ(shmem_team_translate_pe(alternate, 0, forward), half - 1);
    shmem_team_destroy(alternate);
    shmem_team_destroy(forward);
}

static void a_team_of_one_takes_any_stride(void)
{
    const int strides[] = {0, 1, -1, 2147483647, -2147483647 - 1};
    for (size_t i = 0; i < COUNT_OF(strides); i++) {
        const shmem_team_t team = split(SHMEM_TEAM_WORLD, npes - 1, strides[i], 1);
        CHECK_EQ(team != SHMEM_TEAM_INVALID, me == npes - 1);
        if (me == npes - 1)
            expect_members(team, me, 0, 1);
        shmem_team_destroy(team);
    }
}

static void a_bad_triplet_fails_on_all_pes(void)
{
    const int triplets[][3] = {{0, 1, npes + 1}, {npes - 1, 1, 2}, {0, -1, 2},
                               {npes, 1, 1},     {-1, 1, 1},       {0, 1, 0},
                               {0, 1, -1},       {0, 0, 2},        {0, 1 << 30, 5}};
    for (size_t i = 0; i < COUNT_OF(triplets); i++) {
        shmem_team_t team = SHMEM_TEAM_WORLD;
        const int *const t = triplets[i];
        CHECK(shmem_team_split_strided(SHMEM_TEAM_WORLD, t[0], t[1], t[2], NULL, 0, &team) != 0);
        CHECK(team == SHMEM_TEAM_INVALID);
    }
}

static void a_2d_split_clamps_xrange_and_has_a_short_last_row(void)
{
    const int xranges[] = {1, 2, 3, npes, npes + 1, 2147483647};
    for (size_t i = 0; i < COUNT_OF(xranges); i++) {
        shmem_team_t row, column;
        CHECK_EQ(shmem_team_split_2d(SHMEM_TEAM_WORLD, xranges[i], NULL, 0, &row, NULL, 0, &column),
                 0);
        const int width = xranges[i] < npes ? xranges[i] : npes;
        const int first = me - me % width;
        expect_members(row, first, 1, npes - first < width ? npes - first : width);
        expect_members(column, me % width, width, (npes - me % width + width - 1) / width);
        shmem_team_destroy(row);
        shmem_team_destroy(column);
    }
}

static void a_team_keeps_its_configuration(void)
{
    shmem_team_config_t config = {3};
    shmem_team_t asked, masked;
    CHECK_EQ(shmem_team_split_2d(SHMEM_TEAM_WORLD, 2, &config, SHMEM_TEAM_NUM_CONTEXTS, &asked,
                                 &config, 0, &masked),
             0);
    config.num_contexts = -7;
    CHECK_EQ(shmem_team_get_config(asked, 0, &config), 0);
    CHECK_EQ(shmem_team_get_config(asked, 0, NULL), 0);
    CHECK_EQ(config.num_contexts, -7);
    CHECK_EQ(shmem_team_get_config(asked, SHMEM_TEAM_NUM_CONTEXTS, &config), 0);
    CHECK_EQ(config.num_contexts, 3);
    CHECK_EQ(shmem_team_get_config(masked, SHMEM_TEAM_NUM_CONTEXTS, &config), 0);
    CHECK_EQ(config.num_contexts, 0);
    shmem_team_destroy(asked);
    shmem_team_destroy(masked);
}

static void invalid_handles_have_defined_results(void)
{
    const shmem_team_t none = SHMEM_TEAM_INVALID;
    shmem_team_t x = SHMEM_TEAM_WORLD, y = SHMEM_TEAM_WORLD;
    shmem_team_config_t config = {5};
    shmem_ctx_t ctx = SHMEM_CTX_DEFAULT;
    CHECK_EQ(shmem_team_my_pe(none), -1);
    CHECK_EQ(shmem_team_n_pes(none), -1);
    CHECK_EQ(shmem_team_translate_pe(none, 0, SHMEM_TEAM_WORLD), -1);
    CHECK_EQ(shmem_team_translate_pe(SHMEM_TEAM_WORLD, 0, none), -1);
    CHECK(shmem_team_get_config(none, SHMEM_TEAM_NUM_CONTEXTS, &config) != 0);
    CHECK_EQ(config.num_contexts, 5);
    CHECK(shmem_team_split_strided(none, 0, 1, 1, NULL, 0, &x) != 0 && x == none);
    x = SHMEM_TEAM_WORLD;
    CHECK(shmem_team_split_2d(none, 1, NULL, 0, &x, NULL, 0, &y) != 0 && x == none && y == none);
    CHECK(shmem_team_create_ctx(none, 0, &ctx) != 0 && ctx == SHMEM_CTX_INVALID);
    CHECK(shmem_team_ptr(none, &me, 0) == NULL);
    x = SHMEM_TEAM_WORLD;
    CHECK(shmem_ctx_get_team(SHMEM_CTX_INVALID, &x) != 0 && x == none);
    shmem_team_destroy(none);
    shmem_ctx_destroy(SHMEM_CTX_INVALID);
    shmem_ctx_fence(SHMEM_CTX_INVALID);
    shmem_ctx_quiet(SHMEM_CTX_INVALID);
    shmem_ctx_pe_quiet(SHMEM_CTX_INVALID, &me, 1);
    shmem_ctx_session_start(SHMEM_CTX_INVALID, 0, NULL, 0);
    shmem_ctx_session_stop(SHMEM_CTX_INVALID);
}

static void over_1000_teams_can_be_alive(void)
{
    enum {
        TEAMS = 1100
    };
    static shmem_team_t teams[TEAMS];
    static long one, sum;
    for (size_t i = 0; i < TEAMS; i++)
        teams[i] = split(SHMEM_TEAM_WORLD, i % 2 ? npes - 1 : 0, i % 2 ? -1 : 1, npes);
    for (size_t i = 0; i < TEAMS; i += 7) {
        one = (long)i + shmem_team_my_pe(teams[i]) + 1;
        shmem_long_sum_reduce(teams[i], &sum, &one, 1);
        CHECK_EQ(sum, (long)i * npes + triangle(npes));
    }
    for (size_t i = 0; i < TEAMS; i++)
        shmem_team_destroy(teams[i]);
}

static void the_shared_team_is_where_shmem_ptr_works(void)
{
    int *const word = shmem_malloc(sizeof *word);
    *word = me;
    shmem_barrier_all();
    int mapped = 0;
    for (int pe = 0; pe < npes; pe++) {
        const int rank = shmem_team_translate_pe(SHMEM_TEAM_WORLD, pe, SHMEM_TEAM_SHARED);
        const int *const peer = shmem_ptr(word, pe);
        CHECK_EQ(peer != NULL, rank >= 0);
        CHECK(!peer || (*peer == pe && peer == shmem_team_ptr(SHMEM_TEAM_SHARED, word, rank)));
        mapped += peer != NULL;
    }
    CHECK_EQ(shmem_team_n_pes(SHMEM_TEAM_SHARED), mapped);
    const shmem_team_t reversed = split(SHMEM_TEAM_SHARED, mapped - 1, -1, mapped);
    CHECK_EQ(*(int *)shmem_team_ptr(reversed, word, 0),
             shmem_team_translate_pe(SHMEM_TEAM_SHARED, mapped - 1, SHMEM_TEAM_WORLD));
    shmem_team_destroy(reversed);
    shmem_free(word);
}

static shmem_ctx_t reversed_context(shmem_team_t *team)
{
    shmem_ctx_t ctx;
    CHECK_EQ(shmem_team_split_strided(SHMEM_TEAM_WORLD, npes - 1, -1, npes,
                                      &(shmem_team_config_t){1}, SHMEM_TEAM_NUM_CONTEXTS, team),
             0);
    CHECK_EQ(shmem_team_create_ctx(*team, 0, &ctx), 0);
    return ctx;
}

static void a_context_counts_pes_in_its_team(void)
{
    static int put, added, strided[3], payload;
    static uint64_t signal;
    const int mirror = npes - 1 - me;
    shmem_team_t team, found;
    const shmem_ctx_t ctx = reversed_context(&team);
    CHECK(shmem_ctx_get_team(ctx, &found) == 0 && found == team);
    CHECK(shmem_ctx_get_team(SHMEM_CTX_DEFAULT, &found) == 0 && found == SHMEM_TEAM_WORLD);

    CHECK_EQ(shmem_ctx_int_g(ctx, &me, me), mirror);
    shmem_ctx_int_p(ctx, &put, me, me);
    shmem_ctx_int_atomic_add(ctx, &added, me, me);
    shmem_ctx_int_iput(ctx, strided, (int[]){me, me}, 2, 1, 2, me);
    shmem_ctx_int_put_signal(ctx, &payload, &me, 1, &signal, 1, SHMEM_SIGNAL_SET, me);
    shmem_ctx_pe_quiet(ctx, &me, 1);
    shmem_sync_all();
    CHECK(put == mirror && added == mirror && strided[2] == mirror && payload == mirror);
    CHECK_EQ(shmem_signal_fetch(&signal), 1);
    shmem_ctx_destroy(ctx);
    shmem_team_destroy(team);
}

static void destroying_a_context_completes_it(void)
{
    static long source[512], dest[512];
    for (long options = 0; options < 8; options++) {
        shmem_ctx_t ctx;
        CHECK_EQ(shmem_ctx_create((options & 1 ? SHMEM_CTX_SERIALIZED : 0) |
                                      (options & 2 ? SHMEM_CTX_PRIVATE : 0) |
                                      (options & 4 ? SHMEM_CTX_NOSTORE : 0),
                                  &ctx),
                 0);
        long fetched = -1;
        source[511] = options * npes + me;
        if (!(options & 4))
            shmem_ctx_long_put_nbi(ctx, dest, source, 512, right);
        shmem_sync_all();
        shmem_ctx_long_get_nbi(ctx, &fetched, &source[511], 1, right);
        shmem_ctx_destroy(ctx);
        CHECK_EQ(fetched, options * npes + right);
        shmem_sync_all();
        CHECK(options & 4 || dest[511] == options * npes + left);
        shmem_sync_all();
    }
}

static void destroying_a_team_completes_its_contexts(void)
{
    static int dest = -1;
    shmem_team_t team;
    shmem_ctx_int_put_nbi(reversed_context(&team), &dest, &me, 1, me);
    shmem_team_destroy(team);
    shmem_sync_all();
    CHECK_EQ(dest, npes - 1 - me);
}

static void a_session_changes_no_result(void)
{
    static long total;
    shmem_ctx_t ctx;
    CHECK_EQ(shmem_ctx_create(0, &ctx), 0);
    shmem_ctx_session_start(ctx, SHMEM_CTX_SESSION_BATCH, &(shmem_ctx_session_config_t){10},
                            SHMEM_CTX_SESSION_TOTAL_OPS);
    for (long i = 1; i <= 100; i++)
        shmem_ctx_long_atomic_add(ctx, &total, i, right);
    shmem_ctx_session_stop(ctx);
    shmem_ctx_quiet(ctx);
    shmem_sync_all();
    CHECK_EQ(total, triangle(100));
    shmem_ctx_destroy(ctx);
}

int main(int argc, char **argv)
{
    static const test_case_t cases[] = {
        CASE(a_negative_stride_reverses),
        CASE(non_members_get_invalid_and_zero),
        CASE(nested_strides_are_relative_to_the_parent),
        CASE(a_team_of_one_takes_any_stride),
        CASE(a_bad_triplet_fails_on_all_pes),
        CASE(a_2d_split_clamps_xrange_and_has_a_short_last_row),
        CASE(a_team_keeps_its_configuration),
        CASE(invalid_handles_have_defined_results),
        CASE(over_1000_teams_can_be_alive),
        CASE(the_shared_team_is_where_shmem_ptr_works),
        CASE(a_context_counts_pes_in_its_team),
        CASE(destroying_a_context_completes_it),
        CASE(destroying_a_team_completes_its_contexts),
        CASE(a_session_changes_no_result),
        {0},
    };
    shmem_init();
    return run_cases(cases, argc, argv);
}
