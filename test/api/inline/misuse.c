/* Usage: misuse before|running|forked|after CASE   One bad call of an inline routine. */
#include <shmem.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static long words[2];
static const long constant = 1;
static const char *chosen;

#define CASE(name, call)                                                                           \
    if (strcmp(chosen, name) == 0)                                                                 \
    call

static __attribute__((noinline, hot, flatten)) void stopped(long *word)
{
    CASE("p", shmem_long_p(word, 1, 0));
    CASE("g", exit((int)shmem_long_g(word, 0)));
    CASE("inc", shmem_long_atomic_inc(word, 0));
    CASE("fence", shmem_fence());
    CASE("quiet", shmem_quiet());
}

static __attribute__((noinline, hot, flatten)) void running(long *heap, shmem_ctx_t alone)
{
    long local = 0;
    CASE("high", shmem_long_p(heap, 1, 2));
    CASE("huge", shmem_long_p(heap, 1, 1 << 30));
    CASE("negative", exit((int)shmem_long_g(words, -1)));
    CASE("null", shmem_long_p(NULL, 1, 1));
    CASE("stack", shmem_long_p(&local, 1, 1));
    CASE("beyond", shmem_long_p(heap + (1L << 44), 1, 1));
    CASE("overrun", shmem_long_p(heap + 2, 1, 1));
    CASE("constant", shmem_long_atomic_set((long *)&constant, 2, 1));
    CASE("misaligned", shmem_long_atomic_inc((long *)((char *)heap + 4), 1));
    CASE("invalid", shmem_ctx_long_p(SHMEM_CTX_INVALID, heap, 1, 1));
    CASE("team", shmem_ctx_long_atomic_inc(alone, heap, 1));
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    const char *const when = argv[1];
    chosen = argv[2];
    if (strcmp(when, "before") == 0)
        stopped(words);
    shmem_init();
    long *const heap = shmem_malloc(sizeof words);
    shmem_team_t team;
    shmem_ctx_t alone;
    shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 1, 1, NULL, 0, &team);
    shmem_team_create_ctx(team, 0, &alone);
    if (strcmp(when, "running") == 0 && shmem_my_pe() == 0)
        running(heap, alone);
    int status = 0;
    if (strcmp(when, "forked") == 0) {
        if (fork() == 0) {
            stopped(heap);
            _exit(0);
        }
        wait(&status);
    }
    shmem_finalize();
    if (strcmp(when, "after") == 0)
        stopped(words);
    return status != 0;
}
