/* A test program as a list of named cases. With no argument it runs them all in one job, and
 * otherwise those that are named. PE 0 prints "ran NAME" once every PE has finished a case, and
 * "passed NAME" only after the last. */
#ifndef TEST_API_CASES_H
#define TEST_API_CASES_H

#include "../check.h"

#include <shmem.h>
#include <string.h>
#include <time.h>

typedef struct test_case {
    const char *name;
    void (*run)(void);
} test_case_t;

/* clang-format off */
#define CASE(function) {#function, function}
/* clang-format on */
#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

/* This PE, the job's size, and the neighbours in a ring. */
static int me, npes, right, left;

static inline void find_place(void)
{
    me = shmem_my_pe();
    npes = shmem_n_pes();
    right = (me + 1) % npes;
    left = (me + npes - 1) % npes;
}

static inline void nap(long milliseconds)
{
    struct timespec rest = {milliseconds / 1000, milliseconds % 1000 * 1000000};
    while (nanosleep(&rest, &rest) != 0)
        continue;
}

/* 1 + 2 + ... + n */
static inline long triangle(long n)
{
    return n * (n + 1) / 2;
}

/* Starts with the library running and finalizes it. `cases` ends with an empty entry. */
static inline int run_cases(const test_case_t *cases, int argc, char **argv)
{
    int ran = 0;
    const char *last = "";
    find_place();
    for (; cases->name; cases++) {
        int wanted = argc < 2;
        for (int i = 1; i < argc; i++)
            wanted |= strcmp(argv[i], cases->name) == 0;
        if (!wanted)
            continue;
        cases->run();
        shmem_barrier_all();
        if (me == 0)
            printf("ran %s\n", cases->name);
        last = cases->name;
        ran++;
    }
    CHECK(ran > 0 && ran >= argc - 1);
    if (me == 0)
        printf("passed %s, the last of %d\n", last, ran);
    shmem_finalize();
    return 0;
}

#endif
