/* What sharing the executable's .data and .bss must not break. EXPECT_SHARED in the environment
 * says whether this build and run should share them. */
#include "cases.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#ifndef BSS_BYTES
#define BSS_BYTES (1L << 20)
#endif

static long in_data = 11;
static long in_bss;
static long large_data[20000] = {[19999] = 12}; /* in a segment of its own with -mcmodel=medium */
static char large_bss[BSS_BYTES];
static long *const relocated[] = {&in_data, &in_bss};

static atomic_bool stop;
static atomic_long beats;
static pthread_t beater;

static void *beat(void *unused)
{
    for (long own = 0; !stop; own++) {
        CHECK_EQ(beats++, own);
        if (own % 1000 == 0)
            usleep(50);
    }
    return unused;
}

static void start_beating(void)
{
    CHECK_EQ(pthread_create(&beater, NULL, beat, NULL), 0);
}

/* Runs before the constructors of all libraries but Tessera. */
static void before_the_library(int argc, char **argv, char **environment)
{
    (void)argc, (void)argv, (void)environment;
    large_bss[BSS_BYTES / 2] = 13;
#ifdef EARLY_THREAD
    start_beating();
#endif
}

__attribute__((section(".preinit_array"),
               used)) static void (*const early)(int, char **, char **) = before_the_library;

static void globals_are_shared_if_that_is_safe(void)
{
    const bool expected = getenv("EXPECT_SHARED");
    CHECK_EQ(shmem_ptr(&in_data, right) != NULL, expected);
    CHECK_EQ(shmem_ptr(&large_bss[BSS_BYTES - 1], right) != NULL, expected);
}

static void globals_keep_their_values_and_take_puts(void)
{
    CHECK_EQ(shmem_long_g(&in_data, right), 11);
    CHECK_EQ(shmem_long_atomic_swap(&large_data[19999], me, right), 12);
    CHECK_EQ(shmem_char_g(&large_bss[BSS_BYTES / 2], right), 13);
    shmem_long_p(&in_bss, me, right);
    shmem_char_p(&large_bss[BSS_BYTES - 1], 14, right);
    shmem_barrier_all();
    CHECK(in_bss == left && large_data[19999] == left && large_bss[BSS_BYTES - 1] == 14);

    long *theirs[2];
    shmem_getmem(theirs, relocated, sizeof theirs, right);
    CHECK_EQ((uintptr_t)theirs[1] - (uintptr_t)theirs[0], (uintptr_t)&in_bss - (uintptr_t)&in_data);
}

static void a_thread_from_before_init_loses_no_write(void)
{
    while (beats == 0)
        nap(1);
    stop = true;
    CHECK_EQ(pthread_join(beater, NULL), 0);
}

static void expect_success(pid_t child)
{
    int status = -1;
    CHECK(child > 0 && waitpid(child, &status, 0) == child);
    CHECK_EQ(status, 0);
}

static void a_forked_child_has_its_own_globals_as_of_the_fork(void)
{
    static volatile long value;
    volatile long *const block = shmem_calloc(1, sizeof *block);
    value = 1;
    const pid_t child = fork();
    if (child == 0) {
        nap(10);
        CHECK(value == 1 && large_bss[BSS_BYTES / 2] == 13);
        value = *block = 3;
        const pid_t grandchild = fork();
        if (grandchild == 0)
            _exit(value++ != 3);
        expect_success(grandchild);
        _exit(value != 3);
    }
    value = 2;
    expect_success(child);
    CHECK(value == 2 && *block == 0);
    shmem_barrier_all();
    CHECK_EQ(shmem_long_g((const long *)&value, right), 2);
    shmem_free((void *)block);
}

static void system_works_and_passes_on_no_shared_memory(void)
{
    /* NOLINTNEXTLINE(cert-env33-c): the call under test */
    CHECK_EQ(system("! ls -l /proc/$$/fd | grep memfd:tessera"), 0);
}

static void untouched_bss_takes_no_memory(void)
{
    const size_t page = (size_t)getpagesize();
    const size_t pages = BSS_BYTES / page - 1;
    unsigned char *const resident = malloc(pages);
    size_t count = 0;
    CHECK_EQ(mincore(large_bss + page - (uintptr_t)large_bss % page, pages * page, resident), 0);
    for (size_t i = 0; i < pages; i++)
        count += resident[i] & 1;
    CHECK(count * page < 16 << 20);
    free(resident);
}

/* Whether the mapping that holds an address has a flag of /proc/self/smaps. */
static bool has_flag(const void *address, const char *flag)
{
    FILE *const maps = fopen("/proc/self/smaps", "r");
    char line[4400];
    bool inside = false;
    CHECK(maps);
    while (CHECK(fgets(line, sizeof line, maps)), !inside || strncmp(line, "VmFlags:", 8) != 0) {
        char *rest;
        const uintptr_t start = strtoul(line, &rest, 16);
        if (*rest == '-')
            inside = (uintptr_t)address - start < strtoul(rest + 1, NULL, 16) - start;
    }
    fclose(maps);
    return strstr(line, flag);
}

static void a_core_dump_holds_only_this_pes_memory_in_use(void)
{
    char *const block = shmem_malloc(5 << 20);
    CHECK(!has_flag(&in_bss, " dd") && !has_flag(block + (5 << 20) - 1, " dd"));
    CHECK(has_flag(block + (32 << 20), " dd") && has_flag(shmem_ptr(block, right), " dd"));
    CHECK(!shmem_ptr(&in_bss, right) || has_flag(shmem_ptr(&in_bss, right), " dd"));
    shmem_free(block);
}

__attribute__((unused)) static void relocated_constants_stay_read_only(void)
{
    CHECK(!has_flag(relocated, " wr"));
}

int main(int argc, char **argv)
{
    static const test_case_t cases[] = {
        CASE(a_thread_from_before_init_loses_no_write),
        CASE(globals_are_shared_if_that_is_safe),
        CASE(globals_keep_their_values_and_take_puts),
        CASE(a_forked_child_has_its_own_globals_as_of_the_fork),
        CASE(system_works_and_passes_on_no_shared_memory),
        CASE(untouched_bss_takes_no_memory),
        CASE(a_core_dump_holds_only_this_pes_memory_in_use),
#ifndef NO_RELRO
        CASE(relocated_constants_stay_read_only),
#endif
        {0},
    };
#ifndef EARLY_THREAD
    start_beating();
#endif
    if (getenv("NOT_DUMPABLE"))
        CHECK_EQ(prctl(PR_SET_DUMPABLE, 0), 0);
    shmem_init();
    return run_cases(cases, argc, argv);
}
