/* Puts and gets with handles. With an argument, PE 1 is stopped while PE 0 tests a handle. */
#include "ext.h"

#include <malloc.h>
#include <signal.h>

enum {
    COUNT = 5
};

/* The element after the last shows a transfer that is too long. */
#define TRANSFER(type, put, get)                                                                   \
    do {                                                                                           \
        static type remote[COUNT + 1];                                                             \
        type out[COUNT + 1], back[COUNT + 1] = {0};                                                \
        shmemx_request_handle_t request = NULL;                                                    \
        for (int i = 0; i <= COUNT; i++)                                                           \
            out[i] = (type)(me * 8 + i + 1);                                                       \
        put(remote, out, COUNT, right, &request);                                                  \
        finish(request);                                                                           \
        shmem_sync_all();                                                                          \
        for (int i = 0; i <= COUNT; i++)                                                           \
            CHECK(remote[i] == (type)(i < COUNT ? left * 8 + i + 1 : 0));                          \
        get(back, remote, COUNT - 1, right, &request);                                             \
        finish(request);                                                                           \
        for (int i = 0; i <= COUNT; i++)                                                           \
            CHECK(back[i] == (i < COUNT - 1 ? out[i] : 0));                                        \
    } while (0)
#define TYPED(name, type) TRANSFER(type, shmemx_##name##_put_nb, shmemx_##name##_get_nb)
#define SIZED(name, type) TRANSFER(type, shmemx_put##name##_nb, shmemx_get##name##_nb)

static void every_type(void)
{
    TYPED(short, short);
    TYPED(int, int);
    TYPED(long, long);
    TYPED(longlong, long long);
    TYPED(float, float);
    TYPED(double, double);
    TYPED(longdouble, long double);
    TYPED(complexd, double _Complex);
    SIZED(mem, unsigned char);
    SIZED(32, uint32_t);
    SIZED(64, uint64_t);
    SIZED(128, double _Complex);
}

static void long_transfers(void)
{
    enum {
        WORDS = 300001
    };
    long *remote = shmem_malloc(WORDS * sizeof *remote);
    long *local = malloc(WORDS * sizeof *local);
    shmemx_request_handle_t request;
    CHECK(remote && local);
    for (long i = 0; i < WORDS; i++)
        local[i] = i * npes + me;
    shmemx_long_put_nb(remote, local, WORDS, right, &request);
    finish(request);
    memset(local, 0, WORDS * sizeof *local);
    shmem_sync_all();
    shmemx_long_get_nb(local, remote, WORDS, right, &request);
    finish(request);
    for (long i = WORDS; i-- > 0;)
        CHECK(local[i] == i * npes + me && remote[i] == i * npes + left);
    shmem_free(remote);
    free(local);
}

static long number;

static void other_ways_to_complete(void)
{
    long got[3] = {0};
    shmemx_request_handle_t first, later, empty;
    shmemx_long_get_nb(&got[0], &number, 1, right, &first);
    shmem_quiet();
    shmemx_long_get_nb(&got[1], &number, 1, right, &later);
    CHECK(is_done(first));
    shmemx_long_get_nb(&got[2], &number, 1, left, NULL);
    shmemx_wait_req(NULL);
    CHECK(got[0] == 100 + right && got[1] == 100 + right && got[2] == 100 + left);
    CHECK(is_done(later) && is_done(NULL));
    shmemx_putmem_nb(NULL, NULL, 0, right, &empty);
    CHECK(empty && is_done(empty));
}

/* The first round lets the transport's pools grow. */
static void forgotten_handles_cost_nothing(void)
{
    enum {
        HANDLES = 40000,
        BATCH = 100
    };
    static long sink;
    size_t before = 0;
    for (int round = 0; round < 2; round++) {
        before = mallinfo2().uordblks;
        for (int i = 0; i < HANDLES; i++) {
            shmemx_request_handle_t request;
            shmemx_long_put_nb(&sink, &number, 1, right, &request);
            if (i % BATCH == 0)
                shmem_quiet();
        }
        shmem_barrier_all();
    }
    CHECK_EQ(sink, 100 + left);
    CHECK(mallinfo2().uordblks < before + (size_t)HANDLES * 16);
}

static void *put_then_get(void *thread)
{
    static long slots[THREADS];
    long *const slot = &slots[*(int *)thread];
    for (long turn = 1; turn <= 50; turn++) {
        long back = 0;
        shmemx_request_handle_t request;
        shmemx_long_put_nb(slot, &turn, 1, right, &request);
        finish(request);
        shmemx_long_get_nb(&back, slot, 1, right, &request);
        finish(request);
        CHECK_EQ(back, turn);
    }
    return NULL;
}

static int is_stopped(pid_t process)
{
    char path[64], line[512] = "";
    snprintf(path, sizeof path, "/proc/%d/stat", (int)process);
    FILE *file = fopen(path, "r");
    CHECK(file && fgets(line, sizeof line, file));
    fclose(file);
    return strstr(line, ") T ") != NULL;
}

/* For three PEs that talk by messages. */
static void stopped_peer(void)
{
    static int pid;
    pid = getpid();
    shmem_barrier_all();
    if (me == 0) {
        long slow = 0, quick = 0;
        shmemx_request_handle_t from_stopped, from_running;
        const pid_t peer = shmem_int_g(&pid, 1);
        CHECK_EQ(kill(peer, SIGSTOP), 0);
        while (!is_stopped(peer))
            usleep(1000);
        usleep(200000); /* for its other threads */
        shmemx_long_get_nb(&slow, &number, 1, 1, &from_stopped);
        shmemx_long_get_nb(&quick, &number, 1, 2, &from_running);
        shmemx_wait_req(from_running);
        const int early = is_done(from_stopped);
        CHECK_EQ(kill(peer, SIGCONT), 0);
        shmemx_wait_req(from_stopped);
        CHECK(!early && slow == 101 && quick == 102);
    }
    shmem_barrier_all();
}

int main(int argc, char **argv)
{
    (void)argv;
    const double began = shmemx_wtime();
    usleep(20000);
    CHECK(shmemx_wtime() - began >= 0.02 && shmemx_wtime() - began < 19);

    start(SHMEM_THREAD_MULTIPLE);
    number = 100 + me;
    shmem_barrier_all();
    if (argc > 1) {
        stopped_peer();
    } else {
        every_type();
        long_transfers();
        other_ways_to_complete();
        forgotten_handles_cost_nothing();
        in_threads(put_then_get);
    }

    long got = 0;
    shmemx_request_handle_t request;
    shmemx_long_get_nb(&got, &number, 1, right, &request);
    shmem_finalize();
    shmem_init();
    CHECK(got == 100 + right && is_done(request));
    shmem_finalize();
    return 0;
}
