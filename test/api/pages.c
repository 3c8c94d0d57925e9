/* Huge pages change no value, and leave untouched memory free. With the argument "huge", filled
 * arrays must also come to have them; with "small", none may. "probe" asks whether the kernel can.
 */
#include "check.h"

#include <pthread.h>
#include <shmem.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MIB = 1 << 20,
    BYTES = 512 * MIB,
    FILLED = 40 * MIB,
    WORDS = FILLED / sizeof(long),
    COLLAPSE = 25,
    CHUNK = 2 * MIB,
    AHEAD = 32 * MIB /* the most that docs/architecture.md allows beyond a filled run */
};

static long global_words[BYTES / sizeof(long)];

static bool kernel_collapses(void)
{
    const int file = memfd_create("probe", 0);
    char *const room = mmap(NULL, 4 * MIB, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    char *const page = room + -(uintptr_t)room % (2 * MIB);
    CHECK(ftruncate(file, 2 * MIB) == 0);
    CHECK(mmap(page, 2 * MIB, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file, 0) == page);
    *page = 1;
    FILE *const policy = fopen("/sys/kernel/mm/transparent_hugepage/shmem_enabled", "r");
    char line[128] = "";
    if (policy) {
        CHECK(fgets(line, sizeof line, policy));
        fclose(policy);
    }
    return strstr(line, "[never]") && madvise(page, 2 * MIB, COLLAPSE) == 0;
}

/* Of the mappings that overlap an array. */
static size_t huge_bytes(const void *array)
{
    FILE *const maps = fopen("/proc/self/smaps", "r");
    CHECK(maps);
    size_t kib = 0;
    bool inside = false;
    for (char line[512], *rest; fgets(line, sizeof line, maps);) {
        const uintptr_t start = strtoul(line, &rest, 16);
        if (*rest == '-')
            inside =
                start < (uintptr_t)array + BYTES && strtoul(rest + 1, NULL, 16) > (uintptr_t)array;
        else if (inside && strncmp(line, "ShmemPmdMapped:", 15) == 0)
            kib += strtoul(line + 15, NULL, 10);
    }
    fclose(maps);
    return kib * 1024;
}

static size_t resident_bytes(char *start, size_t bytes)
{
    static unsigned char present[BYTES / 4096 + 1];
    const size_t page = (size_t)getpagesize();
    CHECK(mincore(start - (uintptr_t)start % page, bytes, present) == 0);
    size_t total = 0;
    for (size_t i = 0; i < bytes / page; i++)
        total += (present[i] & 1) * page;
    return total;
}

/* Of an array, after the `unit` in which its filled part ends and `slack` more bytes. */
static size_t resident_beyond(long *words, size_t unit, size_t slack)
{
    char *const end = (char *)words + FILLED;
    const size_t gap = -(uintptr_t)end % unit + slack;
    return resident_bytes(end + gap, BYTES - FILLED - gap);
}

static void verify(const long *words, long base)
{
    for (long i = 0; i < (long)WORDS; i++)
        CHECK(words[i] == base + i + (i % 512 == 0 ? shmem_n_pes() : 0));
}

/* Every PE adds to every page of PE 0's array while the pages are being replaced. */
static void exercise(long *words, const char *mode, long base)
{
    const long *const peer = shmem_ptr(words, 0);
    for (long i = 0; i < (long)WORDS; i++) {
        if (i % 512 == 0)
            shmem_long_atomic_add(&words[i], 1, 0);
        if (shmem_my_pe() == 0)
            __atomic_fetch_add(&words[i], base + i, __ATOMIC_RELAXED);
    }
    shmem_barrier_all();
    /* The test's time-out ends these. A peer's view becomes huge as it is touched. */
    do
        verify(peer, base);
    while (strcmp(mode, "huge") == 0 && huge_bytes(peer) < (peer == words ? FILLED / 4 : 1));
    if (strcmp(mode, "small") == 0)
        CHECK(huge_bytes(peer) == 0);
    if (strcmp(mode, "small") == 0 && shmem_my_pe() == 0)
        CHECK_EQ(resident_beyond(words, (size_t)getpagesize(), 0), 0);
    if (strcmp(mode, "huge") == 0 && shmem_my_pe() == 0)
        CHECK_EQ(resident_beyond(words, CHUNK, AHEAD), 0);
    shmem_barrier_all();
}

int main(int argc, char **argv)
{
    const char *const mode = argc > 1 ? argv[1] : "";
    if (strcmp(mode, "probe") == 0)
        return !kernel_collapses();
    shmem_init();
    if (strcmp(mode, "pthread_exit") == 0)
        pthread_exit(NULL);
    exercise(global_words, mode, 7);
    /* The second block is the first one again, after its memory went back to the system. */
    for (long round = 0; round < 2; round++) {
        long *const block = shmem_calloc(BYTES, 1);
        CHECK(block);
        exercise(block, mode, round);
        shmem_free(block);
    }

    /* A page here and there stays a page, and so does every other page. */
    char *const sparse = shmem_malloc(BYTES);
    for (size_t at = 0; at < BYTES; at += MIB)
        sparse[at] = 1;
    for (size_t at = 0; at < FILLED; at += 2 * (size_t)getpagesize())
        sparse[BYTES / 2 + at] = 1;
    usleep(100000);
    if (*mode)
        CHECK(resident_bytes(sparse + BYTES / 4, BYTES / 2) <=
              FILLED / 2 + 512 * (size_t)getpagesize());

    /* A block that shrinks gives back what it left. */
    CHECK(shmem_realloc(sparse, MIB) == sparse && *sparse == 1);
    if (strcmp(mode, "small") == 0)
        CHECK(resident_bytes(sparse + 2 * MIB, BYTES - 2 * MIB) == 0);

    if (shmem_my_pe() == 0) {
        const pid_t child = fork();
        if (child == 0) {
            verify(global_words, 7);
            memset(global_words, 0, FILLED);
            _exit(0);
        }
        int status = 1;
        CHECK(waitpid(child, &status, 0) == child && status == 0);
        verify(global_words, 7);
    }
    shmem_finalize();
    return 0;
}
