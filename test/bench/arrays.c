/* Loops over big arrays, to compare symmetric memory with a plain process's. memory.pl runs it.
 *
 *     arrays static|heap   prints "ROW VALUE" for PE 0; with -DPLAIN it needs no library
 *
 * Times are in milliseconds. Every loop's result is checked. */
#define _POSIX_C_SOURCE 200809L
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>

#ifdef PLAIN
#define shmem_init()
#define shmem_finalize()
#define shmem_my_pe() 0
#define shmem_malloc malloc
#define shmem_free free
#else
#include <shmem.h>
#endif

enum {
    SIDE = 4096,
    WORDS = 2 * SIDE * SIDE, /* 256 MiB */
    UPDATES = 1 << 22
};

static uint64_t global_words[WORDS];

static void fill(uint64_t *words)
{
    for (uint64_t i = 0; i < WORDS; i++)
        words[i] = i;
}

static void add_one(uint64_t *words)
{
    for (uint64_t i = 0; i < WORDS; i++)
        words[i]++;
}

static void update_at_random(uint64_t *words)
{
    uint64_t state = 1;
    for (int i = 0; i < UPDATES; i++) {
        state = state * UINT64_C(6364136223846793005) + 1;
        words[(state >> 32) % WORDS]++;
    }
}

/* A stride of a power of two is the worst case for caches that see contiguous memory. */
static void add_by_columns(uint64_t *words)
{
    for (uint64_t column = 0; column < SIDE; column += 4)
        for (uint64_t i = column; i < WORDS; i += SIDE)
            words[i]++;
}

static double milliseconds(void)
{
    struct timespec clock;
    clock_gettime(CLOCK_MONOTONIC, &clock);
    return (double)clock.tv_sec * 1e3 + (double)clock.tv_nsec / 1e6;
}

static long faults(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_minflt;
}

static long huge_kib(void)
{
    FILE *const file = fopen("/proc/self/smaps_rollup", "r");
    long total = 0;
    for (char line[128]; file && fgets(line, sizeof line, file);)
        if (strncmp(line, "AnonHugePages:", 14) == 0 || strncmp(line, "ShmemPmdMapped:", 15) == 0)
            total += strtol(strchr(line, ':') + 1, NULL, 10);
    if (file)
        fclose(file);
    return total;
}

/* `added` is what the loop adds to the sum of all words. */
static void measure(const char *row, void (*loop)(uint64_t *), uint64_t *words, uint64_t added)
{
    static uint64_t expected;
    const double start = milliseconds();
    loop(words);
    printf("%s %.1f\n", row, milliseconds() - start);
    uint64_t sum = 0;
    for (uint64_t i = 0; i < WORDS; i++)
        sum += words[i];
    expected += added;
    if (sum != expected) {
        fprintf(stderr, "arrays: %s: the result is wrong\n", row);
        exit(1);
    }
}

int main(int argc, char **argv)
{
    shmem_init();
    uint64_t *const block =
        argc > 1 && strcmp(argv[1], "heap") == 0 ? shmem_malloc(sizeof global_words) : NULL;
    uint64_t *const words = block ? block : global_words;
    if (shmem_my_pe() == 0) {
        const long before = faults();
        measure("first_touch", fill, words, (uint64_t)WORDS * (WORDS - 1) / 2);
        printf("faults %ld\n", faults() - before);
        measure("sweep", add_one, words, WORDS);
        measure("random", update_at_random, words, UPDATES);
        measure("columns", add_by_columns, words, WORDS / 4);
        printf("huge_mib %ld\n", huge_kib() / 1024);
    }
    shmem_free(block);
    shmem_finalize();
    return 0;
}
