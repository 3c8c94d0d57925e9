/* One call of each sort that is inline, on the heap, on a global and through contexts, with the
 * results checked. As C or C++. tool.c counts the calls, and -DSAME_FILE includes it. */
#include "check.h"

#include <shmem.h>

#if defined(SAME_FILE) && SAME_FILE == 1
#include "tool.c" /* NOLINT(bugprone-suspicious-include) */
#endif

static long global;

static __attribute__((noinline, hot)) void use(long *word, shmem_ctx_t ctx, int pe, int rank)
{
    shmem_long_p(word, 40, pe);
    shmem_fence();
    const long before = shmem_long_atomic_fetch_add(word, 2, pe);
    shmem_quiet();
    const long after = shmem_long_g(word, pe);
    shmem_ctx_long_p(ctx, word, after - before + pe, rank);
    shmem_ctx_quiet(ctx);
}

int main(void)
{
    shmem_init();
    const int me = shmem_my_pe();
    const int npes = shmem_n_pes();
    const int next = (me + 1) % npes;
    shmem_team_t reversed;
    shmem_ctx_t ctx;
    shmem_team_split_strided(SHMEM_TEAM_WORLD, npes - 1, -1, npes, NULL, 0, &reversed);
    shmem_team_create_ctx(reversed, 0, &ctx);
    long *const block = (long *)shmem_malloc(sizeof *block);

    use(block, SHMEM_CTX_DEFAULT, next, next);
    use(&global, ctx, next, npes - 1 - next);
    shmem_barrier_all();
    CHECK_EQ(*block, 2 + me);
    CHECK_EQ(global, 2 + me);
    shmem_finalize();
    return 0;
}

#if defined(SAME_FILE) && SAME_FILE == 2
#include "tool.c" /* NOLINT(bugprone-suspicious-include) */
#endif
