/* As cases.c, for threads, on two PEs. It needs oshcc --races -fopenmp. */
#include <pthread.h>
#include <shmem.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>
#include <threads.h>
#include <time.h>
#include <unistd.h>

/* The linters read this file without OpenMP. */
#pragma GCC diagnostic ignored "-Wunknown-pragmas"
int omp_get_thread_num(void);

static bool fixed;
static int me;
static _Thread_local volatile long sink;

static void local_buffer(void)
{
    static long remote;
    long copy = 0;
#pragma omp parallel num_threads(2)
    {
        if (omp_get_thread_num() == 0)
            shmem_long_get(&copy, &remote, 1, 1); /* local */
        if (fixed) {
#pragma omp barrier
        }
        if (omp_get_thread_num() == 1)
            sink = copy; /* local */
    }
}

static void one_thread_meets(void)
{
    static long not_joined;
    if (me == 0)
        shmem_long_p(&not_joined, 1, 1); /* not_joined */
#pragma omp parallel num_threads(2)
    {
#pragma omp master
        shmem_barrier_all();
        if (fixed) {
#pragma omp barrier
        }
        if (me == 1 && omp_get_thread_num() == 1)
            sink = not_joined; /* not_joined */
    }
}

static void pieces_of_work(void)
{
    static long remote;
    static long by_sections;
    static long by_tasks;
#pragma omp parallel num_threads(2)
    {
#pragma omp sections
        {
#pragma omp section
            shmem_long_get(&by_sections, &remote, 1, 1); /* by_sections */
#pragma omp section
            sink = fixed ? 0 : by_sections; /* by_sections */
        }
#pragma omp single
        {
#pragma omp task
            shmem_long_get(&by_tasks, &remote, 1, 1); /* by_tasks */
            if (fixed) {
#pragma omp taskwait
            }
#pragma omp task
            sink = by_tasks; /* by_tasks */
        }
    }
}

static long not_quieted;

static void *put(void *unused)
{
    shmem_long_p(&not_quieted, 1, !me); /* not_quieted */
    return unused;
}

static void quiet_too_soon(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, put, NULL);
    if (fixed)
        pthread_join(thread, NULL);
    shmem_barrier_all();
    sink = not_quieted; /* not_quieted */
    if (!fixed)
        pthread_join(thread, NULL);
}

/* Every way of taking turns here is enough. */
static void turns(void)
{
    static long words[5];
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    atomic_flag spin = ATOMIC_FLAG_INIT;
#pragma omp parallel num_threads(3)
    {
#pragma omp critical
        shmem_long_get(&words[0], &words[4], 1, 1), words[0]++;
        pthread_mutex_lock(&mutex);
        shmem_long_get(&words[1], &words[4], 1, 1), words[1]++;
        pthread_mutex_unlock(&mutex);
        while (atomic_flag_test_and_set(&spin))
            continue;
        shmem_long_get(&words[2], &words[4], 1, 1), words[2]++;
        atomic_flag_clear(&spin);
#pragma omp single
        for (int i = 0; i < 8; i++) {
#pragma omp task depend(inout : words[3])
            shmem_long_get(&words[3], &words[4], 1, 1), words[3] += i;
        }
#pragma omp for ordered schedule(dynamic)
        for (int i = 0; i < 8; i++) {
#pragma omp ordered
            shmem_long_get(&words[3], &words[4], 1, 1), words[3]++;
        }
    }
}

static long shared[4];

static void update(long *word)
{
    shmem_long_get(word, &shared[3], 1, 1);
    ++*word;
}

static void update_first(void)
{
    update(&shared[0]);
}

static void rarer_turns(void)
{
    static once_flag once = ONCE_FLAG_INIT;
    static pthread_rwlock_t lock = PTHREAD_RWLOCK_INITIALIZER;
    const struct timespec until = {.tv_sec = time(NULL) + 1000};
    mtx_t mutex;
    mtx_init(&mutex, mtx_plain);
#pragma omp parallel num_threads(2)
    {
        call_once(&once, update_first);
        sink = shared[0];
        mtx_lock(&mutex);
        update(&shared[1]);
        mtx_unlock(&mutex);
        pthread_rwlock_clockwrlock(&lock, CLOCK_REALTIME, &until);
        update(&shared[2]);
        pthread_rwlock_unlock(&lock);
    }
    mtx_destroy(&mutex);
}

/* After this, threads are no longer told apart. */
static void turns_by_pipe(void)
{
    int ends[2];
    if (pipe(ends))
        shmem_global_exit(2);
#pragma omp parallel num_threads(2)
    {
        char byte = 0;
        if (omp_get_thread_num() == 1)
            sink = read(ends[0], &byte, 1);
        update_first();
        if (omp_get_thread_num() == 0)
            sink = write(ends[1], &byte, 1);
    }
}

int main(int argc, char **argv)
{
    static void (*const cases[])(void) = {turns, rarer_turns, local_buffer, one_thread_meets,
                                          quiet_too_soon};
    fixed = argc < 2 || strcmp(argv[1], "racy") != 0;
    int level;
    shmem_init_thread(SHMEM_THREAD_MULTIPLE, &level);
    me = shmem_my_pe();
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        cases[i]();
        shmem_barrier_all();
    }
    if (argc > 2)
        pieces_of_work();
    turns_by_pipe();
    shmem_finalize();
}
