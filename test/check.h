/* Assertions for test programs. A failure names the line and ends the process with status 1. */
#ifndef TEST_CHECK_H
#define TEST_CHECK_H

#include <stdio.h>
#include <stdlib.h>

static inline void check_that(int holds, const char *text, const char *file, int line)
{
    if (!holds) {
        fprintf(stderr, "%s:%d: failed: %s\n", file, line, text);
        exit(1);
    }
}

static inline void check_equal(long long got, long long want, const char *text, const char *file,
                               int line)
{
    if (got != want) {
        fprintf(stderr, "%s:%d: %s is %lld, expected %lld\n", file, line, text, got, want);
        exit(1);
    }
}

#define CHECK(condition) check_that(!!(condition), #condition, __FILE__, __LINE__)
#define CHECK_EQ(got, want)                                                                        \
    check_equal((long long)(got), (long long)(want), #got, __FILE__, __LINE__)

#endif
