/* Known traffic for the profiler, on 4 PEs. profile_check.py has the numbers to expect, and finds
 * the lines by their comments. */
#include <pthread.h>
#include <shmemx.h>
#include <stdlib.h>

enum {
    THREADS = 3
};

static long cells[8192], sent[64], received[64], counter, sync_array[SHMEM_SYNC_SIZE];
static uint64_t flag;
static int next;

static void *add_in_thread(void *unused)
{
    for (int i = 0; i < 5000; i++)
        shmem_long_atomic_add(&counter, 1, next); /* threads */
    return unused;
}

static void use_threads(void)
{
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        if (pthread_create(&threads[i], NULL, add_in_thread, NULL))
            shmem_global_exit(1);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

/* PEs 3 and 1, in that order. */
static void use_team(void)
{
    shmem_team_t team;
    shmem_ctx_t ctx;
    shmem_team_split_strided(SHMEM_TEAM_WORLD, 3, -2, 2, NULL, 0, &team);
    if (team == SHMEM_TEAM_INVALID)
        return;
    shmem_team_create_ctx(team, 0, &ctx);
    shmem_ctx_putmem(ctx, cells, sent, 100, 0); /* team */
    shmem_ctx_destroy(ctx);
    shmem_long_broadcast(team, received, sent, 5, 1); /* broadcast */
    shmem_team_destroy(team);
}

static void use_exchange(void)
{
    size_t count = 6;
    shmemx_array_t array = {.data = calloc(count, 16), .size = 16, .capacity = count};
    shmemx_exchange_to(SHMEM_TEAM_WORLD, &array, 1, &count, &next, 0, 0); /* exchange */
    free(array.data);
}

int main(void)
{
    int provided;
    shmem_init_thread(SHMEM_THREAD_MULTIPLE, &provided);
    shmem_init();
    next = (shmem_my_pe() + 1) % shmem_n_pes();
    for (int i = 0; i < 2000; i++)
        shmem_long_p(&cells[4 * i], i, next);                             /* scalar */
    shmem_getmem(received, sent, 300, 0);                                 /* get */
    shmem_long_ibput(cells, sent, 8, 4, 3, 7, next);                      /* blocks */
    shmem_put32_signal(cells, sent, 9, &flag, 1, SHMEM_SIGNAL_SET, next); /* signal */
    shmemx_int16_g((int16_t *)sent, next);                                /* extension */
    shmem_finalize();
    shmem_pcontrol(0);
    shmem_putmem(cells, sent, 77, next);
    shmem_pcontrol(2);
    use_threads();
    use_team();
    shmem_barrier_all();
    shmem_alltoall64(received, sent, 2, 0, 0, 4, sync_array); /* alltoall */
    use_exchange();
    shmem_finalize();
    return 0;
}
