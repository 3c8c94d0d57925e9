/* One use of each routine that has no type, to show that it reaches the right part of the core
 * with its arguments in the right order. */
#include "typed.h"

#include "check.h"

#include <string.h>

static void check_queries(void)
{
    static int symmetric;
    int level = -1;
    int queried = -2;
    CHECK_EQ(shmem_init_thread(SHMEM_THREAD_SINGLE, &level), 0);
    shmem_query_thread(&queried);
    CHECK_EQ(queried, level);
    shmem_finalize();
    shmem_query_initialized(&queried);
    CHECK(queried > 0);

    int major = 0;
    int minor = 0;
    char name[SHMEM_MAX_NAME_LEN];
    shmem_info_get_version(&major, &minor);
    shmem_info_get_name(name);
    CHECK(major == SHMEM_MAJOR_VERSION && minor == SHMEM_MINOR_VERSION);
    CHECK(strcmp(name, SHMEM_VENDOR_STRING) == 0);
    CHECK(_my_pe() == world.me && _num_pes() == world.npes);
    CHECK(shmem_pe_accessible(world.right) && !shmem_pe_accessible(world.npes));
    CHECK(shmem_addr_accessible(&symmetric, world.right));
    CHECK(!shmem_addr_accessible(&major, world.right));
}

static void check_idle_routines(void)
{
    static long line = 5;
    shmem_pcontrol(1, "more", 2);
    shmem_set_cache_inv();
    shmem_set_cache_line_inv(&line);
    shmem_clear_cache_inv();
    shmem_clear_cache_line_inv(&line);
    shmem_udcflush();
    shmem_udcflush_line(&line);
    CHECK_EQ(line, 5);
}

static long *passed_round(long *block, size_t alignment)
{
    CHECK(block && (uintptr_t)block % alignment == 0);
    shmem_long_p(block, world.me, world.right);
    shmem_barrier_all();
    CHECK_EQ(*block, world.left);
    return block;
}

static void check_memory(void)
{
    shmem_free(passed_round(shmem_malloc_with_hints(8, SHMEM_MALLOC_ATOMICS_REMOTE), 8));
    shmem_free(passed_round(shmem_align(4096, 8), 4096));
    shfree(passed_round(shmemalign(8192, 8), 8192));

    long *block = shrealloc(passed_round(shmalloc(8), 8), 1 << 16);
    CHECK(block && *block == world.left);
    shfree(block);
    block = shmem_realloc(passed_round(shmem_malloc(8), 8), 1 << 16);
    CHECK(block && *block == world.left);

    /* Whether a neighbour is mapped depends on the transport, but the two routines agree. */
    const long *const peer = shmem_ptr(block, world.right);
    CHECK(peer == shmem_team_ptr(world.reversed, block, world.npes - 1 - world.right));
    CHECK(!peer || *peer == world.me);
    CHECK(shmem_ptr(block, world.me) == block);
    shmem_free(block);

    block = shmem_calloc(100, sizeof *block);
    CHECK(block && block[0] == 0 && block[99] == 0);
    shmem_free(block);
}

static void check_teams(void)
{
    const shmem_team_config_t row_config = {2};
    const shmem_team_config_t column_config = {3};
    shmem_team_config_t config = {0};
    shmem_team_t row;
    shmem_team_t column;
    CHECK_EQ(shmem_team_split_2d(SHMEM_TEAM_WORLD, 2, &row_config, SHMEM_TEAM_NUM_CONTEXTS, &row,
                                 &column_config, SHMEM_TEAM_NUM_CONTEXTS, &column),
             0);
    CHECK_EQ(shmem_team_my_pe(row), world.me % 2);
    CHECK_EQ(shmem_team_my_pe(column), world.me / 2);
    CHECK_EQ(shmem_team_n_pes(column), (world.npes + 1 - world.me % 2) / 2);
    CHECK_EQ(shmem_team_translate_pe(column, 0, SHMEM_TEAM_WORLD), world.me % 2);
    CHECK_EQ(shmem_team_get_config(column, SHMEM_TEAM_NUM_CONTEXTS, &config), 0);
    CHECK_EQ(config.num_contexts, 3);
    shmem_team_destroy(row);
    shmem_team_destroy(column);
}

static void check_contexts(void)
{
    static long words[2];
    const shmem_ctx_session_config_t config = {2};
    shmem_ctx_t ctx;
    shmem_team_t team;
    CHECK(shmem_ctx_get_team(world.ctx, &team) == 0 && team == world.reversed);
    CHECK_EQ(shmem_ctx_create(SHMEM_CTX_PRIVATE, &ctx), 0);

    shmem_ctx_session_start(ctx, SHMEM_CTX_SESSION_BATCH, &config, SHMEM_CTX_SESSION_TOTAL_OPS);
    shmem_ctx_long_p(ctx, &words[0], 1, world.right);
    shmem_ctx_fence(ctx);
    shmem_ctx_long_p(ctx, &words[0], 2, world.right);
    shmem_ctx_session_stop(ctx);
    shmem_ctx_pe_quiet(ctx, &world.right, 1);
    CHECK_EQ(shmem_long_g(&words[0], world.right), 2);
    shmem_ctx_destroy(ctx);

    shmem_long_p(&words[1], 3, world.right);
    shmem_fence();
    shmem_long_p(&words[1], 4, world.right);
    shmem_pe_quiet(&world.right, 1);
    CHECK_EQ(shmem_ctx_long_g(world.ctx, &words[1], world.npes - 1 - world.right), 4);
}

static void check_signal_updates(void)
{
    static uint64_t flags[2] = {100, 100};
    const int reversed_right = world.npes - 1 - world.right;
    shmem_signal_set(&flags[0], (uint64_t)world.me, world.right);
    shmem_signal_set(world.ctx, &flags[1], (uint64_t)world.me, reversed_right);
    shmem_fence();
    shmem_ctx_fence(world.ctx);
    shmem_signal_add(&flags[0], 1000, world.right);
    shmem_signal_add(world.ctx, &flags[1], 2000, reversed_right);
    shmem_ctx_quiet(world.ctx);
    shmem_barrier_all();
    CHECK_EQ(shmem_signal_fetch(&flags[0]), 1000 + world.left);
    CHECK_EQ(shmem_signal_wait_until(&flags[1], SHMEM_CMP_GE, 2000), 2000 + world.left);
}

/* Nobody gets past a synchronisation before everybody has been counted. */
static void check_synchronisation(void)
{
    static long sync[SHMEM_SYNC_SIZE];
    static int arrived[4];
    for (int way = 0; way < 4; way++) {
        shmem_int_atomic_inc(&arrived[way], 0);
        if (way != 0)
            shmem_quiet();
        if (way == 0)
            shmem_barrier(0, 0, world.npes, sync);
        else if (way == 1)
            shmem_sync(0, 0, world.npes, sync);
        else if (way == 2)
            CHECK_EQ(shmem_sync(world.reversed), 0);
        else
            shmem_sync_all();
        CHECK_EQ(shmem_int_atomic_fetch(&arrived[way], 0), world.npes);
    }
}

static void check_locks(void)
{
    static long lock;
    static int count;
    shmem_set_lock(&lock);
    shmem_int_p(&count, shmem_int_g(&count, 0) + 1, 0);
    shmem_clear_lock(&lock);
    shmem_barrier_all();
    CHECK_EQ(shmem_int_g(&count, 0), world.npes);

    if (world.me == 0)
        CHECK_EQ(shmem_test_lock(&lock), 0);
    shmem_barrier_all();
    if (world.me != 0)
        CHECK_EQ(shmem_test_lock(&lock), 1);
    shmem_barrier_all();
    if (world.me == 0)
        shmem_clear_lock(&lock);
}

void check_untyped(void)
{
    check_queries();
    check_idle_routines();
    check_memory();
    check_teams();
    check_contexts();
    check_signal_updates();
    check_synchronisation();
    check_locks();
}
