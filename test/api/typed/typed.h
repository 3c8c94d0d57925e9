/* Every typed routine is called through a generated function of one shape, so that a few untyped
 * checkers serve all of them. The tables come from oshmem/api/generator/Tests.pm. */
#ifndef TEST_TYPED_H
#define TEST_TYPED_H

#include <shmem.h>
#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Arguments, by the specification's names. A value of the routine's type is given by address. */
typedef struct call {
    shmem_ctx_t ctx;
    shmem_team_t team;
    void *dest, *ivar, *ivars, *pWrk;
    const void *source, *value, *cond, *cmp_value, *cmp_values;
    size_t nelems, bsize, nblocks;
    ptrdiff_t dst, sst;
    uint64_t *sig_addr, signal;
    int sig_op, pe, cmp, nreduce, PE_root, PE_start, logPE_stride, PE_size;
    long *pSync;
    const int *status;
    size_t *indices;
    void *fetch;   /* also receives a result of the routine's type */
    size_t answer; /* any other result */
} call_t;

typedef enum kind {
    BYTES,
    SIGNED,
    UNSIGNED,
    REAL,
    COMPLEX
} kind_t;
#define INTEGER_KIND(type) ((type)(-1) < (type)1 ? SIGNED : UNSIGNED)

typedef struct routine {
    const char *name;
    const char *operation; /* the generic name without "shmem_" and "_nbi" */
    void (*check)(const struct routine *routine);
    void (*call)(call_t *arguments);
    size_t width;
    kind_t kind;
    bool context, nbi, fetches, active_set;
} routine_t;

typedef struct table {
    const routine_t *rows;
    size_t count;
} table_t;

extern const table_t routines, generics, overloads;

/* One for each file of the description that has typed routines. All PEs call them together. */
void check_put(const routine_t *routine);
void check_get(const routine_t *routine);
void check_signals(const routine_t *routine);
void check_atomics(const routine_t *routine);
void check_waits(const routine_t *routine);
void check_collectives(const routine_t *routine);

/* The routines that have no type. */
void check_untyped(void);

typedef struct world {
    int me, npes, left, right;
    shmem_team_t reversed; /* all PEs, last first */
    shmem_ctx_t ctx;       /* of that team, so a routine that drops its context hits the wrong PE */
    size_t capacity;       /* of each buffer, in elements of any type */
    char *symmetric[2];    /* by turns static and on the heap */
    char *local, *expected;
    uint64_t turn; /* counts the checks */
} world_t;

extern world_t world;

#define WIDEST 16
#define EXPECT(routine, condition) expect(routine, condition, #condition, __FILE__, __LINE__)
void expect(const routine_t *routine, bool holds, const char *text, const char *file, int line);
bool is(const routine_t *routine, const char *part_of_operation);

/* A call aimed at the right-hand neighbour, on the routine's context. */
call_t call_to_right(const routine_t *routine);

/* Elements of the routine's type. A seed stands for one PE's array in one role in this turn. */
char *at(const routine_t *routine, void *array, size_t index);
uint64_t seed(int pe, int role);
uint64_t mix(uint64_t value);
void sample(const routine_t *routine, void *element, uint64_t from, size_t index);
void fill(const routine_t *routine, void *array, size_t count, uint64_t from);
bool same(const routine_t *routine, void *left, void *right, size_t count);

/* Integers are widened by their own signedness, and cut to size when stored. */
uint64_t load_integer(const routine_t *routine, const void *element);
void store_integer(const routine_t *routine, void *element, uint64_t value);
bool less(const routine_t *routine, uint64_t left, uint64_t right);
void store_number(const routine_t *routine, void *element, long double real, long double imaginary);

#ifdef __cplusplus
}
#endif

#endif
