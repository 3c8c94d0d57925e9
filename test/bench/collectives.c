/* Prints, for each of some collectives, the microseconds that a call takes in its best batch. */
#include <shmem.h>
#include <stdio.h>
#include <time.h>

enum {
    BATCHES = 7,
    MOST = 1 << 15
};

static void *source, *dest;

static void barrier(size_t words)
{
    (void)words;
    shmem_sync_all();
}

/* The root moves on, so that none can run ahead. */
static void broadcast(size_t words)
{
    static int root;
    shmem_long_broadcast(SHMEM_TEAM_WORLD, dest, source, words, root++ % shmem_n_pes());
}

static void add_longs(size_t words)
{
    shmem_long_sum_reduce(SHMEM_TEAM_WORLD, dest, source, words);
}

static void add_doubles(size_t words)
{
    shmem_double_sum_reduce(SHMEM_TEAM_WORLD, dest, source, words);
}

static void fcollect(size_t words)
{
    shmem_long_fcollect(SHMEM_TEAM_WORLD, dest, source, words);
}

static void alltoall(size_t words)
{
    shmem_long_alltoall(SHMEM_TEAM_WORLD, dest, source, words);
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e6 + (double)time.tv_nsec / 1e3;
}

int main(void)
{
    static const struct {
        const char *name;
        void (*run)(size_t words);
        size_t words;
    } rows[] = {{"barrier", barrier, 0},
                {"broadcast, 8 B", broadcast, 1},
                {"broadcast, 256 KiB", broadcast, MOST},
                {"sum of a long", add_longs, 1},
                {"sum of a double", add_doubles, 1},
                {"sum of doubles, 256 KiB", add_doubles, MOST},
                {"fcollect, 1 KiB each", fcollect, 128},
                {"alltoall, 1 KiB each", alltoall, 128}};
    shmem_init();
    source = shmem_calloc(MOST + 128 * (size_t)shmem_n_pes(), sizeof(long));
    dest = shmem_calloc(MOST + 128 * (size_t)shmem_n_pes(), sizeof(long));
    for (size_t row = 0; row < sizeof rows / sizeof *rows; row++) {
        const int calls = rows[row].words == MOST ? 6 : 30;
        double best = 1e18;
        for (int batch = 0; batch < BATCHES; batch++) {
            shmem_barrier_all();
            const double start = now();
            for (int call = 0; call < calls; call++)
                rows[row].run(rows[row].words);
            const double each = (now() - start) / calls;
            best = each < best ? each : best;
        }
        if (shmem_my_pe() == 0)
            printf("%s|%.0f\n", rows[row].name, best);
    }
    shmem_finalize();
    return 0;
}
