/* For tests of what memory a process has, and of what its children find there. */
#ifndef TEST_PROCESS_MEMORY_H
#define TEST_PROCESS_MEMORY_H

#include "api/cases.h"

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define MIB ((size_t)1 << 20)
#define PAGE ((size_t)64 << 10) /* a multiple of any processor's */
#define PAGE_ALIGNED __attribute__((aligned(PAGE)))

static inline int status_of(pid_t child)
{
    int status = -1;
    CHECK(child > 0 && waitpid(child, &status, 0) == child);
    return status;
}

static inline bool all_are(const char *bytes, size_t count, char value)
{
    return bytes[0] == value && memcmp(bytes, bytes + 1, count - 1) == 0;
}

/* Of the whole pages in a range. */
static inline size_t resident_bytes(char *start, size_t size)
{
    const size_t page = (size_t)getpagesize();
    const size_t head = -(uintptr_t)start % page;
    const size_t pages = (size - head) / page;
    unsigned char *const resident = malloc(pages);
    size_t count = 0;
    CHECK_EQ(mincore(start + head, pages * page, resident), 0);
    for (size_t i = 0; i < pages; i++)
        count += resident[i] & 1;
    free(resident);
    return count * page;
}

static inline size_t peak_bytes(void)
{
    struct rusage usage;
    CHECK_EQ(getrusage(RUSAGE_SELF, &usage), 0);
    return (size_t)usage.ru_maxrss << 10;
}

/* Whether the kernel may read a byte, and write it. */
static inline int protection_of(char *byte)
{
    int ends[2];
    CHECK_EQ(pipe(ends), 0);
    const bool readable = write(ends[1], byte, 1) == 1;
    const bool writable = readable && read(ends[0], byte, 1) == 1;
    close(ends[0]);
    close(ends[1]);
    return (readable ? PROT_READ : 0) | (writable ? PROT_WRITE : 0);
}

/* A put arrives. On the test card, that registers the memory around it. */
static inline void pass_round(void *word)
{
    static long round;
    round++;
    shmem_barrier_all();
    shmem_long_p((long *)word, round + me, right);
    shmem_barrier_all();
    CHECK_EQ(*(long *)word, round + left);
    *(long *)word = 0;
    shmem_barrier_all();
}

#endif
