/* Awkward calls of the generic names, in C11 and in C++. The routines are defined here and record
 * their names, so the program shows which one each call reaches. */
#include "check.h"

#include <shmem.h>
#include <string.h>

static const char *reached = "";

#define REACHES(routine, ...) (reached = "", (void)(__VA_ARGS__), CHECK(!strcmp(reached, #routine)))
#define RECORD(routine, parameters)                                                                \
    void(routine) parameters                                                                       \
    {                                                                                              \
        reached = #routine;                                                                        \
    }
#define RECORD_RESULT(result, routine, parameters)                                                 \
    result(routine) parameters                                                                     \
    {                                                                                              \
        reached = #routine;                                                                        \
        return 0;                                                                                  \
    }

/* NOLINTBEGIN(misc-unused-parameters) */
#pragma GCC diagnostic ignored "-Wunused-parameter"
RECORD(shmem_int_put, (int *d, const int *s, size_t n, int pe))
RECORD(shmem_ctx_int_put, (shmem_ctx_t c, int *d, const int *s, size_t n, int pe))
RECORD(shmem_int_iput, (int *d, const int *s, ptrdiff_t a, ptrdiff_t b, size_t n, int pe))
RECORD(shmem_int_put_signal,
       (int *d, const int *s, size_t n, uint64_t *flag, uint64_t v, int op, int pe))
RECORD(shmem_int_p, (int *d, int v, int pe))
RECORD(shmem_ctx_int_p, (shmem_ctx_t c, int *d, int v, int pe))
RECORD(shmem_int_wait_until, (int *v, int cmp, int value))
RECORD(shmem_int_wait_until_all_vector, (int *v, size_t n, const int *m, int cmp, const int *w))
RECORD(shmem_sync, (int start, int stride, int size, long *work))
RECORD(shmem_signal_add, (uint64_t * flag, uint64_t v, int pe))
RECORD(shmem_ctx_signal_add, (shmem_ctx_t c, uint64_t *flag, uint64_t v, int pe))
RECORD(shmem_int32_atomic_or, (int32_t * d, int32_t v, int pe))
RECORD(shmem_ulong_atomic_or, (unsigned long *d, unsigned long v, int pe))
RECORD(shmem_ulonglong_atomic_or, (unsigned long long *d, unsigned long long v, int pe))
RECORD_RESULT(int, shmem_team_sync, (shmem_team_t team))
RECORD_RESULT(int, shmem_int_g, (const int *s, int pe))
RECORD_RESULT(int, shmem_ctx_int_g, (shmem_ctx_t c, const int *s, int pe))
RECORD_RESULT(char, shmem_char_g, (const char *s, int pe))
RECORD_RESULT(signed char, shmem_schar_g, (const signed char *s, int pe))
RECORD_RESULT(int, shmem_int_test, (int *v, int cmp, int value))
RECORD_RESULT(int, shmem_int_fadd, (int *d, int v, int pe))
RECORD_RESULT(int, shmem_int_broadcast, (shmem_team_t t, int *d, const int *s, size_t n, int root))
/* NOLINTEND(misc-unused-parameters) */

static int array[4];
static uint64_t flag;

static void check_types(const shmem_ctx_t ctx) /* NOLINT(misc-misplaced-const) */
{
    static const int constant = 1;
    static volatile int changing;
    static int8_t byte;
    static unsigned long word;
    static unsigned long long long_word;
    REACHES(shmem_int_g, shmem_g(&constant, 0));
    REACHES(shmem_ctx_int_g, shmem_g(ctx, &constant, 0));
    REACHES(shmem_char_g, shmem_g("text", 0));
    REACHES(shmem_schar_g, shmem_g(&byte, 0));
    REACHES(shmem_int_wait_until, shmem_wait_until(&changing, SHMEM_CMP_EQ, 1L));
    REACHES(shmem_int_test, shmem_test(&changing, SHMEM_CMP_EQ, 1));
    REACHES(shmem_int32_atomic_or, shmem_atomic_or(array, 1, 0));
    REACHES(shmem_ulong_atomic_or, shmem_atomic_or(&word, 1, 0));
    REACHES(shmem_ulonglong_atomic_or, shmem_atomic_or(&long_word, 1, 0));
    REACHES(shmem_int_fadd, shmem_fadd(array, 1, 0));
#ifndef __cplusplus
    /* As with the typed name, C remarks on the lost qualifier. */
#ifdef __clang__
#pragma GCC diagnostic ignored "-Wincompatible-pointer-types-discards-qualifiers"
#else
#pragma GCC diagnostic ignored "-Wdiscarded-qualifiers"
#endif
#endif
    REACHES(shmem_int_p, shmem_p(&changing, 1, 0));
    REACHES(shmem_ctx_int_g, shmem_g(ctx, &changing, 0));
}

static void check_arguments(shmem_ctx_t ctx)
{
    static long work[SHMEM_SYNC_SIZE];
    int *next = array;
    REACHES(shmem_team_sync, shmem_sync(SHMEM_TEAM_WORLD));
    REACHES(shmem_sync, shmem_sync(0, 0, 1, work));
    REACHES(shmem_signal_add, shmem_signal_add(&flag, 1, 0));
    REACHES(shmem_ctx_signal_add, shmem_signal_add(ctx, &flag, 1, 0));
    REACHES(shmem_int_put, shmem_put(array, NULL, 0, 0));
    REACHES(shmem_ctx_int_put, shmem_put(ctx, array, NULL, 0, 0));
    REACHES(shmem_ctx_int_put, shmem_put(ctx, (int *)array, NULL, 0, 0));
    REACHES(shmem_ctx_int_put, shmem_put(SHMEM_CTX_DEFAULT, (array) + 1, array + 2, 1, 0));
    REACHES(shmem_ctx_int_put, shmem_put(ctx, (array), (1 + array), 1, 0));
    REACHES(shmem_ctx_int_put, shmem_put(ctx, array, flag ? array : next, 1, 0));
    REACHES(shmem_ctx_int_p, shmem_p(ctx, array, shmem_g(array, shmem_g(ctx, array, 0)), 0));

    shmem_p(next++, 1, 0);
    shmem_put(ctx, (next++), array, 1, 0);
    shmem_wait_until(next++, SHMEM_CMP_EQ, 0);
    CHECK(next == array + 3);
}

static void check_literals(shmem_ctx_t ctx)
{
#ifdef __cplusplus
    (void)ctx;
#else
    REACHES(shmem_int_put, shmem_put(array, (int[]){1}, 1, 0));
    REACHES(shmem_int_put, shmem_put(array, (int[]){1, 2}, 2, 0));
    REACHES(shmem_int_put, shmem_put(array, (const int[]){1, 2, 3, 4, 5, 6, 7, 8, 9}, 4, 0));
    REACHES(shmem_ctx_int_put, shmem_put(ctx, array, (int[]){1, 2, 3}, 3, 0));
    REACHES(shmem_int_iput, shmem_iput(array, (int[]){1, -2}, 1, 1, 2, 0));
    REACHES(shmem_int_put_signal, shmem_put_signal(array, (int[]){1, 2, 3}, 3, &flag, 1, 0, 0));
    REACHES(shmem_int_broadcast, shmem_broadcast(SHMEM_TEAM_WORLD, array, (int[]){1, 2}, 2, 0));
    REACHES(shmem_int_wait_until_all_vector,
            shmem_wait_until_all_vector(array, 2, (int[]){0, 1}, SHMEM_CMP_EQ, (int[]){1, 2}));
#endif
}

int main(void)
{
    check_types(SHMEM_CTX_DEFAULT);
    check_arguments(SHMEM_CTX_DEFAULT);
    check_literals(SHMEM_CTX_DEFAULT);
    return 0;
}
