/* Jobs of 2 PEs whose profile is known by construction. The argument names one. Times that the
 * program measures for itself go to standard output, for profile_check.py. */
#include <pthread.h>
#include <shmemx.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

static long flag, flags[8], cells[1024], lock = 1;
static char *guarded;
static double stalled;
static const char *how;

static int is(const char *name)
{
    return strcmp(how, name) == 0;
}

static double processor_time(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* Returns the time that passed. */
static double compute(double seconds)
{
    double start = shmemx_wtime();
    for (double end = processor_time() + seconds; processor_time() < end;)
        continue;
    return shmemx_wtime() - start;
}

static void stall(int number)
{
    (void)number;
    stalled += compute(0.002);
    mprotect(guarded, 1, PROT_READ);
}

/* One call site, however the compiler splits the loop. */
static __attribute__((noinline)) void put_guarded(void)
{
    shmem_putmem(cells, guarded, 8, 1);
    __asm__ volatile(""); /* no tail call */
}

/* One put in 500 stalls on its source. As much time again goes by between the puts. */
static void rare_slow_puts(void)
{
    guarded = mmap(NULL, 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = stall}, NULL);
    for (int round = 0; round < 250; round++) {
        for (int i = 0; i < 500; i++) {
            if (round > 100 && i == 250)
                mprotect(guarded, 1, PROT_NONE);
            put_guarded();
        }
        if (round > 100 && round % 50 == 0)
            compute(0.1);
    }
    printf("%f\n", stalled);
}

static void quick_puts(void)
{
    double start = processor_time();
    for (int i = 0; i < 10000000; i++)
        shmem_long_p(&cells[i % 64], i, 1);
    printf("%f\n", processor_time() - start);
}

static int is_set(void)
{
    long values[2];
    if (is("get"))
        return shmem_long_g(&flag, 1) != 0;
    if (is("getmem")) {
        shmem_getmem(values, &flags[6], sizeof values, 1);
        return values[1] != 0;
    }
    if (is("swap"))
        return shmem_long_atomic_compare_swap(&lock, 0, 2, 1) == 0;
    if (is("several")) {
        long any = 0;
        for (int i = 0; i < 8; i++)
            any |= shmem_long_atomic_fetch(&flags[i], 1);
        return any != 0;
    }
    if (is("test") || is("test_sleep"))
        return shmem_long_test(&flag, SHMEM_CMP_NE, 0);
    return shmem_long_atomic_fetch(&flag, 1) != 0;
}

/* PE 1 polls for PE 0, or in "work" computes until PE 0 says stop. */
static void poll_for_pe_0(void)
{
    double start = shmemx_wtime();
    if (shmem_my_pe() == 0) {
        usleep(400000);
        if (strstr(how, "endless"))
            abort();
        shmem_long_atomic_set(&flag, 1, 1);
        shmem_long_atomic_set(&flags[7], 1, 1);
        shmem_long_atomic_set(&lock, 0, 1);
        return;
    }
    while (!is_set()) {
        if (strstr(how, "sleep") || is("endless"))
            usleep(1000);
        if (is("fetch_quiet"))
            shmem_quiet();
        if (is("work"))
            compute(0.001);
    }
    printf("%f\n", shmemx_wtime() - start);
}

static void *put_once(void *unused)
{
    shmem_long_p(cells, 1, 1);
    return unused;
}

static long peak_kib(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
}

static void brief_threads(void)
{
    long before = 0;
    for (int i = 0; i < 1000; i++) {
        pthread_t thread;
        if (pthread_create(&thread, NULL, put_once, NULL) || pthread_join(thread, NULL))
            shmem_global_exit(1);
        before = i == 10 ? peak_kib() : before;
    }
    printf("%ld\n", peak_kib() - before);
}

/* On 4 PEs. The team is PEs 3 and 1, in that order. */
static void reduce(void)
{
    shmem_team_t team;
    shmem_long_sum_reduce(SHMEM_TEAM_WORLD, cells, cells + 512, 5);
    shmem_team_split_strided(SHMEM_TEAM_WORLD, 3, -2, 2, NULL, 0, &team);
    if (team != SHMEM_TEAM_INVALID) {
        shmem_long_max_reduce(team, cells, cells + 512, 100);
        shmem_long_sum_exscan(team, cells, cells + 512, 1);
    }
}

static void die(void)
{
    shmem_putmem(cells, cells + 512, 777, 1 - shmem_my_pe());
    shmem_barrier_all();
    if (shmem_my_pe() == 0)
        return;
    usleep(100000);
    if (is("error"))
        shmem_long_p(cells, 0, 99);
    raise(is("crash") ? SIGSEGV : SIGKILL);
}

int main(int argc, char **argv)
{
    how = argv[argc - 1];
    shmem_init_thread(SHMEM_THREAD_MULTIPLE, &(int){0});
    int first = shmem_my_pe() == 0;
    if (is("rare")) {
        if (first)
            rare_slow_puts();
    } else if (is("quick")) {
        if (first)
            quick_puts();
    } else if (is("threads")) {
        if (first)
            brief_threads();
    } else if (is("constant")) {
        for (int i = 0; !first && i < 3000000; i++)
            shmem_long_g(&flag, 0);
    } else if (is("reduce")) {
        reduce();
    } else if (is("crash") || is("error") || is("killed")) {
        die();
    } else if (!is("linger")) {
        poll_for_pe_0();
    }
    shmem_finalize();
    if (is("linger") && !first) {
        usleep(700000);
        puts("the last words");
    }
    return 0;
}
