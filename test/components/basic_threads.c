/* Threads reduce on teams of their own at once, and so compete for the large scratch buffer. */
#include "check.h"

#include <pthread.h>
#include <shmem.h>

enum {
    THREADS = 3,
    MOST = 50000
};

static shmem_team_t teams[THREADS];
static long vectors[THREADS][MOST];

static void *work(void *argument)
{
    const long thread = (shmem_team_t *)argument - teams;
    const long npes = shmem_n_pes();
    long *const vector = vectors[thread];
    for (long round = 0; round < 30; round++) {
        const long count = round % 2 ? MOST - round : 1 + round;
        for (long i = 0; i < count; i++)
            vector[i] = i * (thread + 1) + round + shmem_my_pe();
        shmem_long_sum_reduce(teams[thread], vector, vector, (size_t)count);
        for (long i = 0; i < count; i++)
            CHECK_EQ(vector[i], (i * (thread + 1) + round) * npes + npes * (npes - 1) / 2);
    }
    return NULL;
}

int main(void)
{
    int provided;
    pthread_t threads[THREADS];
    CHECK_EQ(shmem_init_thread(SHMEM_THREAD_MULTIPLE, &provided), 0);
    for (int i = 0; i < THREADS; i++)
        CHECK(!shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 1, shmem_n_pes(), NULL, 0, &teams[i]));
    for (int i = 0; i < THREADS; i++)
        CHECK_EQ(pthread_create(&threads[i], NULL, work, &teams[i]), 0);
    for (int i = 0; i < THREADS; i++)
        CHECK_EQ(pthread_join(threads[i], NULL), 0);
    shmem_finalize();
    return 0;
}
