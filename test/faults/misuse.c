/* One mistake per run, named by the argument. misuse.test has the message for each. */
#include "../api/cases.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *mistake;
static long global[8], other[8], lock, psync[SHMEM_SYNC_SIZE];
static const long constant = 1;
static uint64_t signal_word;
static long *heap;

#define WHEN(name, ...)                                                                            \
    do {                                                                                           \
        if (strcmp(mistake, #name) == 0) {                                                         \
            __VA_ARGS__;                                                                           \
        }                                                                                          \
    } while (0)

static void with_addresses(void)
{
    long stack[8] = {0};
    long *const private = calloc(8, sizeof *private);
    WHEN(put_stack, shmem_long_put(stack, global, 1, 0));
    WHEN(get_stack, shmem_long_get(global, stack, 1, 0));
    WHEN(p_malloc, shmem_long_p(private, 1, 0));
    WHEN(atomic_malloc, shmem_long_atomic_inc(private, 0));
    WHEN(g_null, shmem_long_g(NULL, 0));
    WHEN(put_library, shmem_putmem(stdout, global, 1, 0));
    WHEN(put_from_null, shmem_long_put(global, NULL, 1, 0));
    WHEN(put_const, shmem_long_p((long *)&constant, 1, 0));
    WHEN(put_past_end, shmem_long_put(global, stack, 1 << 24, 0));
    WHEN(put_negative, shmem_long_put(heap, stack, (size_t)-1, 0));
    WHEN(put_wrapping, shmem_long_put(heap, stack, ((size_t)1 << 61) + 1, 0));
    WHEN(iput_extent, shmem_long_iput(global, stack, 1 << 24, 1, 2, 0));
    WHEN(iget_extent, shmem_long_iget(stack, heap, 1, (ptrdiff_t)1 << 50, 2, 0));
    WHEN(iput_wrapping, shmem_long_iput(heap, stack, (ptrdiff_t)1 << 61, 1, 2, 0));
    WHEN(iput_stride, shmem_long_iput(global, stack, 0, 1, 2, 0));
    WHEN(ibget_stride, shmem_long_ibget(stack, global, 3, 2, 3, 2, 0));
    WHEN(misaligned, shmem_long_atomic_inc((long *)((char *)heap + 4), 0));
    WHEN(fetch_null, shmem_long_atomic_fetch_nbi(NULL, global, 0));
    WHEN(signal_stack, shmem_signal_set((uint64_t *)stack, 1, 0));
    WHEN(signal_operator, shmem_putmem_signal(global, stack, 1, &signal_word, 1, 9, 0));
    WHEN(wait_stack, shmem_long_wait_until(stack, SHMEM_CMP_EQ, 1));
    WHEN(comparison, shmem_long_test(global, 99, 1));
    WHEN(lock_stack, shmem_set_lock(stack));
    WHEN(lock_twice, shmem_set_lock(&lock), shmem_set_lock(&lock));
    WHEN(lock_not_held, shmem_clear_lock(&lock));
    WHEN(lock_not_zero, lock = 0x100000001, shmem_set_lock(&lock));
    WHEN(free_malloc, shmem_free(private));
    WHEN(free_inside, shmem_free(heap + 1));
    WHEN(alignment, shmem_align(24, 8));
    WHEN(reduce_stack, shmem_long_sum_reduce(SHMEM_TEAM_WORLD, stack, global, 1));
    WHEN(psync_stack, shmem_barrier(0, 0, npes, stack));
    free(private);
}

static void with_pes_and_handles(void)
{
    shmem_ctx_t ctx;
    WHEN(pe_high, shmem_long_p(global, 1, npes));
    WHEN(pe_negative, shmem_long_atomic_fetch(heap, -1));
    WHEN(pe_quiet, shmem_pe_quiet(&npes, 1));
    WHEN(set_size, shmem_barrier(0, 0, npes + 1, psync));
    WHEN(set_stride, shmem_barrier(0, 40, 2, psync));
    WHEN(set_start, shmem_sync(-1, 0, 1, psync));
    WHEN(set_outsider, shmem_barrier(0, 0, 1, psync));
    WHEN(root, shmem_long_broadcast(SHMEM_TEAM_WORLD, global, other, 1, npes));
    WHEN(negative_count, shmem_long_sum_to_all(global, other, -1, 0, 0, npes, heap, psync));
    WHEN(overlap, shmem_long_sum_reduce(SHMEM_TEAM_WORLD, global, global + 1, 4));
    WHEN(team_invalid, shmem_team_sync(SHMEM_TEAM_INVALID));
    WHEN(team_world, shmem_team_destroy(SHMEM_TEAM_WORLD));
    WHEN(ctx_invalid, shmem_ctx_long_p(SHMEM_CTX_INVALID, global, 1, 0));
    WHEN(ctx_default, shmem_ctx_destroy(SHMEM_CTX_DEFAULT));
    WHEN(ctx_twice, shmem_ctx_create(0, &ctx), shmem_ctx_destroy(ctx), shmem_ctx_destroy(ctx));
    WHEN(killed, raise(SIGKILL));
    WHEN(finalizes_early, shmem_finalize(), exit(0));
    WHEN(exits_early, exit(0));
    WHEN(fails_early, exit(3));
    WHEN(vanishes, _exit(0));
    WHEN(forked, if (fork() == 0) shmem_quiet(), _exit(0); int status; wait(&status);
         shmem_global_exit(WEXITSTATUS(status)));
}

/* Those that take every PE. */
static void together(void)
{
    shmem_team_t team;
    shmem_ctx_t ctx;
    shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 1, 1, NULL, 0, &team);
    WHEN(team_pe, if (!shmem_team_create_ctx(team, 0, &ctx)) shmem_ctx_long_p(ctx, heap, 1, 1));
    WHEN(team_twice, shmem_team_destroy(team), shmem_team_destroy(team));
    WHEN(double_free, shmem_free(heap), shmem_free(heap));
    WHEN(realloc_freed, shmem_free(heap), shmem_realloc(heap, 8));
    WHEN(collect_stack, shmem_long_collect(SHMEM_TEAM_WORLD, (long[8]){0}, global, 1));
    WHEN(after_finalize, shmem_finalize(), shmem_long_p(global, 1, 0));
}

int main(int argc, char **argv)
{
    CHECK(argc > 1);
    mistake = argv[1];
    WHEN(put_before_init, shmem_long_p(global, 1, 0));
    WHEN(malloc_before_init, shmem_malloc(8));
    WHEN(barrier_before_init, shmem_barrier_all());
    WHEN(my_pe_before_init, shmem_my_pe());
    WHEN(thread_level, shmem_init_thread(17, NULL));
    if (strcmp(argv[argc - 1], "threaded") == 0)
        shmem_init_thread(SHMEM_THREAD_MULTIPLE, &(int){0});
    else
        shmem_init();
    find_place();
    heap = shmem_calloc(64, sizeof *heap);
    together();
    if (me == 1) {
        with_addresses();
        with_pes_and_handles();
    }

    const char *const call = argc > 2 ? argv[2] : "";
    if (strcmp(call, "reduce") == 0)
        shmem_long_sum_to_all(global, other, 1, 0, 0, npes, heap, psync);
    else if (strcmp(call, "malloc") == 0)
        shmem_malloc(8);
    else
        shmem_barrier_all();
    shmem_finalize();
    return 0;
}
