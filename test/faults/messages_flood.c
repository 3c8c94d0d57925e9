/* Threads of PE 0 start many more gets and fetching atomics than it has tickets, while PE 1 is
 * stopped. They must come to wait. When PE 1 goes on, both flood each other. */
#include "check.h"

#include <pthread.h>
#include <shmem.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <unistd.h>

enum {
    TICKETS = 16384,
    THREADS = 3,
    ROUNDS = TICKETS,
};

static long table[ROUNDS];
static long counters[THREADS];
static int process;
static atomic_int begun;

static void *flood(void *argument)
{
    long *const counter = argument;
    const int peer = 1 - shmem_my_pe();
    long(*const results)[2] = calloc(ROUNDS, sizeof *results);
    shmem_ctx_t ctx = SHMEM_CTX_DEFAULT;
    CHECK(counter != counters || shmem_ctx_create(SHMEM_CTX_PRIVATE, &ctx) == 0);
    for (int i = 0; i < ROUNDS; i++) {
        shmem_ctx_long_get_nbi(ctx, &results[i][0], &table[i], 1, peer);
        shmem_ctx_long_atomic_fetch_inc_nbi(ctx, &results[i][1], counter, peer);
        begun += 2;
    }
    shmem_ctx_quiet(ctx);
    for (int i = 0; i < ROUNDS; i++)
        CHECK(results[i][0] == 2 * i + peer && results[i][1] == i);
    free(results);
    return NULL;
}

static bool is_stopped(pid_t pid)
{
    char path[32];
    char state = 0;
    snprintf(path, sizeof path, "/proc/%d/stat", pid);
    FILE *const file = fopen(path, "r");
    CHECK(file && fscanf(file, "%*s %*s %c", &state) == 1);
    fclose(file);
    return state == 'T';
}

int main(void)
{
    int level;
    shmem_init_thread(SHMEM_THREAD_MULTIPLE, &level);
    const int me = shmem_my_pe();
    process = getpid();
    for (int i = 0; i < ROUNDS; i++)
        table[i] = 2 * i + me;
    shmem_barrier_all();
    const pid_t peer = shmem_int_g(&process, 1 - me);
    shmem_barrier_all();

    if (me == 0)
        kill(peer, SIGSTOP);
    while (me == 0 && !is_stopped(peer))
        usleep(1000);
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_create(&threads[i], NULL, flood, &counters[i]) == 0);
    if (me == 0) {
        for (int before = 0; before == 0 || begun != before; usleep(100000))
            before = begun;
        const int unanswered = begun;
        kill(peer, SIGCONT);
        CHECK(unanswered <= TICKETS);
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    shmem_finalize();
    return 0;
}
