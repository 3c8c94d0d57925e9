/* What UCX costs a process, and what it leaves alone. */
#include "../api/cases.h"

#include <dlfcn.h>
#include <glob.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MIB = 1 << 20
};

static long word;
static struct sigaction at_start[NSIG];

/* A number from a status file of /proc. */
static long status_of(const char *path, const char *field)
{
    char line[256];
    long value = -1;
    FILE *const file = fopen(path, "r");
    CHECK(file);
    while (fgets(line, sizeof line, file))
        if (strncmp(line, field, strlen(field)) == 0)
            value = strtol(line + strlen(field), NULL, 10);
    fclose(file);
    CHECK(value >= 0);
    return value;
}

static size_t count_files(const char *pattern)
{
    glob_t files;
    CHECK_EQ(glob(pattern, 0, NULL, &files), 0);
    const size_t count = files.gl_pathc;
    globfree(&files);
    return count;
}

static void exchange(void)
{
    const long before = shmem_atomic_fetch(&word, me);
    shmem_barrier_all();
    shmem_atomic_inc(&word, right);
    shmem_barrier_all();
    CHECK_EQ(shmem_g(&word, left), before + 1);
    shmem_barrier_all();
}

static void ucx_is_absent(void)
{
    exchange();
    CHECK(!dlopen("libucs.so.0", RTLD_NOW | RTLD_NOLOAD));
}

/* SIGTERM is the library's own business. */
static void handlers_are_unchanged(void)
{
    exchange();
    CHECK(dlopen("libucs.so.0", RTLD_NOW | RTLD_NOLOAD) ||
          dlopen("libfabric.so.1", RTLD_NOW | RTLD_NOLOAD));
    for (int number = 1; number < NSIG; number++) {
        struct sigaction now;
        if (number != SIGTERM && sigaction(number, NULL, &now) == 0 &&
            now.sa_handler != at_start[number].sa_handler)
            printf("signal %d has a new handler\n", number);
    }
}

/* A thread of UCX's that took the signal would end the process. */
static void blocked_signal_stays_pending(void)
{
    sigset_t set;
    int number;
    exchange();
    CHECK_EQ(pthread_sigmask(SIG_BLOCK, NULL, &set), 0);
    CHECK(!sigismember(&set, SIGUSR1));
    sigemptyset(&set);
    sigaddset(&set, SIGUSR1);
    CHECK_EQ(pthread_sigmask(SIG_BLOCK, &set, NULL), 0);
    CHECK_EQ(kill(getpid(), SIGUSR1), 0);
    nap(20);
    CHECK_EQ(sigwait(&set, &number), 0);
}

static void print_settings(void)
{
    for (char **entry = environ; me == 0 && *entry; entry++)
        if (strncmp(*entry, "UCX_", 4) == 0)
            puts(*entry);
}

/* Processor time and context switches of all threads but this one. */
static void measure_others(long *milliseconds, long *switches)
{
    struct timespec all;
    struct timespec own;
    glob_t threads;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &all);
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &own);
    *milliseconds = (all.tv_sec - own.tv_sec) * 1000 + (all.tv_nsec - own.tv_nsec) / 1000000;
    CHECK_EQ(glob("/proc/self/task/*/status", 0, NULL, &threads), 0);
    *switches = -status_of("/proc/thread-self/status", "voluntary_ctxt_switches:");
    for (size_t i = 0; i < threads.gl_pathc; i++)
        *switches += status_of(threads.gl_pathv[i], "voluntary_ctxt_switches:");
    globfree(&threads);
}

/* A timer that kept running would switch hundreds of times. Odd PEs are idle inside a barrier. */
static void idle_threads_sleep(void)
{
    long time[2];
    long switches[2];
    shmem_ctx_t ctx;
    CHECK_EQ(shmem_ctx_create(0, &ctx), 0);
    shmem_p(ctx, &word, 0L, right);
    shmem_ctx_quiet(ctx);
    shmem_barrier_all();
    nap(200);
    measure_others(&time[0], &switches[0]);
    if (me % 2 == 0)
        nap(1000);
    else
        shmem_barrier_all();
    measure_others(&time[1], &switches[1]);
    if (me % 2 == 0)
        shmem_barrier_all();
    printf("%ld ms, %ld switches\n", time[1] - time[0], switches[1] - switches[0]);
    CHECK(time[1] - time[0] < 50);
    CHECK(switches[1] - switches[0] < 100);
}

/* PE 0 gives three contexts one peer each, and then replaces the first. */
static void use_contexts(void)
{
    shmem_ctx_t contexts[3];
    for (int i = 0; me == 0 && i < 4; i++) {
        if (i == 3)
            shmem_ctx_destroy(contexts[0]);
        CHECK_EQ(shmem_ctx_create(SHMEM_CTX_PRIVATE, &contexts[i % 3]), 0);
        CHECK_EQ(shmem_g(contexts[i % 3], &word, 1 + i % 3), 0);
    }
}

static void cross_chunks(void)
{
    const size_t bytes = (size_t)9 * MIB;
    char *const block = shmem_malloc(bytes);
    char *const copy = malloc(2 * bytes);
    CHECK(block && copy);
    for (size_t i = 0; i < bytes; i++)
        copy[i] = (char)(i % 251);
    if (me == 0) {
        shmem_putmem(block, copy, bytes, 1);
        shmem_quiet();
        shmem_getmem(copy + bytes, block, bytes, 1);
    }
    shmem_barrier_all();
    CHECK(me > 1 || memcmp(me ? block : copy + bytes, copy, bytes) == 0);
    free(copy);
    shmem_free(block);
}

/* Far more passes in both directions than the process may grow by. */
static void floods_need_little_memory(void)
{
    enum {
        BYTES = 200 * MIB,
        SMALL = 100000,
        GROWTH_KIB = 64 * 1024
    };
    static long fetched[SMALL];
    char *const block = shmem_malloc((size_t)2 * BYTES);
    CHECK(block);
    memset(block, me + 1, (size_t)2 * BYTES);
    word = 0;
    shmem_barrier_all();
    const long before = status_of("/proc/self/status", "VmHWM:");

    shmem_putmem_nbi(block + BYTES, block, BYTES, right);
    shmem_barrier_all();
    CHECK(block[BYTES] == left + 1 && memcmp(block + BYTES, block + BYTES + 1, BYTES - 1) == 0);
    shmem_getmem_nbi(block + BYTES, block, BYTES, me ? 0 : 1);
    shmem_barrier_all();
    CHECK_EQ(block[2 * BYTES - 1], me ? 1 : 2);
    for (size_t i = 0; i < SMALL; i++)
        shmem_putmem(block + BYTES + i * 1000, block, 1000, right);
    for (size_t i = 0; i < SMALL; i++)
        shmem_getmem_nbi(block + BYTES + BYTES / 2 + i * 1000, block, 1000, right);
    for (size_t i = 0; i < SMALL; i++)
        shmem_atomic_fetch_inc_nbi(&fetched[i], &word, right);
    shmem_barrier_all();
    CHECK_EQ(word, SMALL);

    const long growth = status_of("/proc/self/status", "VmHWM:") - before;
    printf("grew by %ld KiB\n", growth);
    CHECK(growth < GROWTH_KIB);
    shmem_free(block);
}

static atomic_long started;
static atomic_bool resumed;

/* Lets PE 1 go on once the main thread has stood still, and returns by how much it had grown. */
static void *await_standstill(void *pid)
{
    static long growth;
    const long before = status_of("/proc/self/status", "VmRSS:");
    for (long seen = -1; seen != started && growth < 64 * 1024; nap(150)) {
        seen = started;
        growth = status_of("/proc/self/status", "VmRSS:") - before;
    }
    growth = status_of("/proc/self/status", "VmRSS:") - before;
    resumed = true;
    kill(*(const pid_t *)pid, SIGCONT);
    return &growth;
}

/* The signal takes effect only once that process runs. */
static void stop_process(pid_t pid)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/stat", (int)pid);
    CHECK_EQ(kill(pid, SIGSTOP), 0);
    for (char state = 0; state != 'T'; nap(1)) {
        FILE *const file = fopen(path, "r");
        CHECK(file && fscanf(file, "%*s %*s %c", &state) == 1);
        fclose(file);
    }
}

static void start_small_operation(int kind, long *words)
{
    static long fetched;
    if (kind == 0)
        shmem_long_p(&words[0], started + 1, 1);
    else if (kind == 1)
        shmem_long_get_nbi(&fetched, &words[1], 1, 1);
    else
        shmem_long_atomic_inc(&words[2], 1);
}

/* Each kind alone, since one that waits would bound the others. */
static void stopped_peer_makes_sender_wait(void)
{
    static pid_t pid;
    long *const words = shmem_calloc(3, sizeof *words);
    pid = getpid();
    shmem_barrier_all();
    for (int kind = 0; kind < 3 && me == 0; kind++) {
        pid_t peer = shmem_int_g(&pid, 1);
        pthread_t watcher;
        void *growth;
        for (int i = 0; i < 100; i++)
            shmem_long_p(&words[1], 0, 1);
        shmem_quiet();
        started = 0;
        resumed = false;
        stop_process(peer);
        CHECK_EQ(pthread_create(&watcher, NULL, await_standstill, &peer), 0);
        for (; !resumed; started++)
            start_small_operation(kind, words);
        pthread_join(watcher, &growth);
        shmem_quiet();
        printf("kind %d: waited after %ld, having grown by %ld KiB\n", kind, (long)started,
               *(long *)growth);
        CHECK(*(long *)growth < 16 * 1024);
        /* No get can end meanwhile, so all of these were in flight: 64 for each operation. */
        CHECK(kind != 1 || started <= 64 * (256 + 1));
    }
    if (me == 0)
        CHECK_EQ(shmem_long_atomic_fetch(&words[2], 1), started);
    shmem_free(words);
}

static void start(void)
{
    int provided;
    CHECK_EQ(shmem_init_thread(SHMEM_THREAD_MULTIPLE, &provided), 0);
}

static void starts_again(void)
{
    size_t descriptors = 0;
    for (int life = 0; life < 4; life++) {
        shmem_ctx_t ctx;
        exchange();
        CHECK_EQ(shmem_ctx_create(0, &ctx), 0);
        shmem_atomic_inc(ctx, &word, right);
        shmem_finalize();
        if (life == 0)
            descriptors = count_files("/proc/self/fd/*");
        CHECK_EQ(count_files("/proc/self/fd/*"), descriptors);
        start();
    }
    CHECK_EQ(word, 8);
}

static void children_leave_it_working(void)
{
    for (int i = 0; i < 5; i++) {
        int status;
        shmem_atomic_add(&word, 0L, right);
        fflush(NULL);
        const pid_t child = fork();
        if (child == 0)
            exit(i);
        CHECK_EQ(waitpid(child, &status, 0), child);
        CHECK(WIFEXITED(status) && WEXITSTATUS(status) == i);
        exchange();
    }
}

static _Noreturn void keep_busy(void)
{
    for (;;)
        shmem_atomic_fetch_inc(&word, npes - 1);
}

static void leave_amid_traffic(void (*leave)(int), int status)
{
    if (me != npes - 1)
        keep_busy();
    shmem_wait_until(&word, SHMEM_CMP_GT, 50L);
    shmem_p(&word, 0L, 0);
    leave(status);
}

static void failing_exit(void)
{
    leave_amid_traffic(exit, 5);
}

static void global_exit(void)
{
    leave_amid_traffic(shmem_global_exit, 0);
}

static void exit_without_finalize(void)
{
    if (me != 0) {
        shmem_atomic_inc(&word, 0);
        exit(0);
    }
    shmem_wait_until(&word, SHMEM_CMP_EQ, npes - 1L);
    nap(300);
    printf("the last PE still has %ld\n", shmem_g(&word, npes - 1));
    exit(0);
}

int main(int argc, char **argv)
{
    static const test_case_t cases[] = {
        CASE(ucx_is_absent),  CASE(handlers_are_unchanged),    CASE(blocked_signal_stays_pending),
        CASE(print_settings), CASE(idle_threads_sleep),        CASE(use_contexts),
        CASE(cross_chunks),   CASE(floods_need_little_memory), CASE(stopped_peer_makes_sender_wait),
        CASE(starts_again),   CASE(children_leave_it_working), CASE(failing_exit),
        CASE(global_exit),    CASE(exit_without_finalize),     {0}};
    CHECK(argc > 1);
    for (int number = 1; number < NSIG; number++)
        sigaction(number, NULL, &at_start[number]);
    start();
    return run_cases(cases, argc, argv);
}
