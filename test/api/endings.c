/* Usage: endings WAY LEAVERS STATUS OTHERS OUTPUT
 *
 * The PEs in the bit mask LEAVERS end in some WAY, while the rest are busy with OTHERS. By then
 * each has text in the buffers of the file "file.PE" and of its standard output, which OUTPUT
 * leaves a "pipe" or makes the "file" "out.PE". endings.py knows what must come of it. */
#include "cases.h"

#include <pthread.h>
#include <semaphore.h>
#include <shmemx.h>
#include <signal.h>
#include <stdbool.h>
#include <unistd.h>

enum {
    WARM_ROUNDS = 5,
    LATE_ROUNDS = 200,
    BLOCK_BYTES = 100000
};

static const char *way;
static const char *others;
static int status;
static long word, sum, lock;
static char *block;
static uint64_t flag;
static FILE *chatter;
static sem_t handling;

static bool is(const char *text, const char *name)
{
    return strcmp(text, name) == 0;
}

static const char *own_name(const char *stem)
{
    static char name[32];
    snprintf(name, sizeof name, "%s.%d", stem, me);
    return name;
}

static void on_request(void *payload, size_t bytes, int sender, shmemx_am_token_t token)
{
    (void)payload, (void)bytes, (void)token;
    shmem_long_atomic_inc(&word, sender);
}

static void *fetch_for_ever(void *unused)
{
    shmem_ctx_t ctx;
    CHECK_EQ(shmem_ctx_create(SHMEM_CTX_PRIVATE, &ctx), 0);
    for (int pe = 0; shmem_ctx_long_atomic_fetch_add(ctx, &word, 1, pe) >= 0;)
        pe = (pe + 1) % npes;
    return unused;
}

/* Some of these never return unless `warming`. */
static void work(int round, bool warming)
{
    static char copy[BLOCK_BYTES];
    const int pe = round % npes;
    const size_t bytes = round % 7 ? 8 : BLOCK_BYTES;
    if (is(others, "compute")) {
        for (volatile int i = 0; i < 10000; i++)
            continue;
    } else if (is(others, "print")) {
        fprintf(chatter, "%*d\n", 1000, round);
    } else if (is(others, "read") && !warming) {
        int ends[2];
        CHECK(pipe(ends) == 0);
        CHECK_EQ(getc(fdopen(ends[0], "r")), 'x');
    } else if (is(others, "barrier")) {
        shmem_barrier_all();
    } else if (is(others, "reduce")) {
        shmem_long_sum_reduce(SHMEM_TEAM_WORLD, &sum, &word, 1);
    } else if (is(others, "malloc")) {
        shmem_free(shmem_malloc(bytes));
    } else if (is(others, "wait") && !warming) {
        shmem_long_wait_until(&word, SHMEM_CMP_EQ, -1);
    } else if (is(others, "lock")) {
        shmem_set_lock(&lock);
        shmem_clear_lock(&lock);
    } else if (is(others, "put")) {
        shmem_putmem_nbi(block + (size_t)me * BLOCK_BYTES, copy, bytes, pe);
        if (round % 50 == 0)
            shmem_quiet();
    } else if (is(others, "get")) {
        shmem_getmem(copy, block, bytes, pe);
    } else if (is(others, "strided")) {
        shmem_char_iput(block, copy, 2, 3, bytes / 3, pe);
        shmem_char_iget(copy, block, 3, 2, bytes / 3, pe);
    } else if (is(others, "signal")) {
        shmem_putmem_signal_nbi(block, copy, bytes, &flag, 1, SHMEM_SIGNAL_ADD, pe);
        shmem_fence();
    } else if (is(others, "request")) {
        shmemx_am_request(pe, 0, copy, bytes);
    } else if (is(others, "broadcast")) {
        shmem_broadcastmem(SHMEM_TEAM_WORLD, block, block + BLOCK_BYTES, bytes, pe);
    } else if (is(others, "split")) {
        shmem_team_t team;
        shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 1, npes, NULL, 0, &team);
        shmem_team_destroy(team);
    } else if (is(others, "nonblocking")) {
        shmemx_request_handle_t request;
        shmemx_team_sync_nb(SHMEM_TEAM_WORLD, &request);
        shmemx_wait_req(request);
    } else if (is(others, "threads") && round == 0 && warming) {
        pthread_t thread;
        CHECK_EQ(pthread_create(&thread, NULL, fetch_for_ever, NULL), 0);
    } else if (is(others, "atomic") || is(others, "threads")) {
        shmem_long_atomic_inc(&word, pe);
        CHECK(shmem_long_atomic_fetch_add(&word, 1, pe) >= 0);
    }
}

static _Noreturn void work_for_ever(void)
{
    for (int round = 0;; round = (round + 1) % 1000000)
        work(round, false);
}

static void handler(void)
{
    sem_post(&handling);
    nap(20);
    FILE *const file = fopen(own_name("handler"), "w");
    CHECK(file);
    fprintf(file, "handler of %d\n", me);
}

static void *exit_globally(void *unused)
{
    nap(5);
    shmem_global_exit(status);
    return unused;
}

/* Returns if main is to. */
static void leave(void)
{
    atexit(handler);
    if (is(way, "finalize")) {
        shmem_finalize();
    } else if (is(way, "exit")) {
        exit(status);
    } else if (is(way, "pthread_exit")) {
        pthread_exit(NULL);
    } else if (is(way, "_exit")) {
        fflush(NULL);
        _exit(status);
    } else if (is(way, "global_exit")) {
        shmem_global_exit(status);
    } else if (is(way, "thread")) {
        pthread_t thread;
        CHECK_EQ(pthread_create(&thread, NULL, exit_globally, NULL), 0);
        if (!is(others, "finalize") && !is(others, "return"))
            work_for_ever();
        /* The main thread tries to end the process, with 0, while the other is still at it. */
        sem_wait(&handling);
        if (is(others, "finalize"))
            shmem_finalize();
        exit(0);
    } else if (is(way, "error")) {
        shmem_long_p(&word, 1, 99);
    } else if (is(way, "abort")) {
        abort();
    } else if (is(way, "signal")) {
        kill(getpid(), status - 128);
        for (;;)
            pause();
    } else {
        CHECK(is(way, "return"));
    }
}

int main(int argc, char **argv)
{
    CHECK_EQ(argc, 6);
    way = argv[1];
    const long leavers = strtol(argv[2], NULL, 10);
    status = (int)strtol(argv[3], NULL, 10);
    others = argv[4];
    const bool orderly = status == 0 && !is(way, "global_exit") && !is(way, "thread");
    sem_init(&handling, 0, 0);
    int provided;
    shmem_init_thread(is(way, "thread") || is(others, "threads") ? SHMEM_THREAD_MULTIPLE
                                                                 : SHMEM_THREAD_SINGLE,
                      &provided);
    find_place();
    block = shmem_calloc((size_t)npes, BLOCK_BYTES);
    if (is(others, "request"))
        shmemx_am_attach(0, on_request);

    if (is(argv[5], "file"))
        CHECK(freopen(own_name("out"), "w", stdout));
    FILE *const file = fopen(own_name("file"), "w");
    /* Streams are flushed newest first, so a lock on this one holds up the rest. */
    chatter = fopen("/dev/null", "w");
    CHECK(block && file && chatter);
    fprintf(file, "written by %d\n", me);
    printf("line of %d\n<last words of %d>", me, me);
    shmem_barrier_all();
    for (int round = 0; round < WARM_ROUNDS; round++)
        work(round, true);

    if (leavers >> me & 1) {
        if (is(others, "lock") && !orderly && !is(way, "thread") && leavers == 1L << me)
            shmem_set_lock(&lock);
        leave();
        return status;
    }
    for (int round = 0; orderly && round < LATE_ROUNDS; round++)
        work(round, false);
    if (!orderly && !is(others, "finalize") && !is(others, "return"))
        work_for_ever();
    if (!is(others, "return"))
        shmem_finalize();
    return 0;
}
