/* The benchmark's rows: what each one times, and how its result is checked. bench.c includes this
 * after <shmem.h>, and floor.c after its own routines. A timed loop holds the row's work and
 * nothing else.
 *
 * In the one-sided rows PE 0 acts on PE 1 while the others wait in a barrier. */
#ifndef BENCH_ROWS_H
#define BENCH_ROWS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define HAVE_TEAMS (SHMEM_MAJOR_VERSION * 100 + SHMEM_MINOR_VERSION >= 105)

enum {
    KIB = 1024,
    MIB = 1024 * 1024,
    MAX_PES = 128,         /* whose collect still fits in a MiB */
    STREAM = 512,          /* words that a stream of puts goes round */
    TABLE = 256 * KIB / 8, /* words among which a random one is picked */
    DEST_STRIDE = 3,
    SOURCE_STRIDE = 2,
    UNTOUCHED = -1
};

/* Before each batch `source` holds pattern(), in the row's type, and `dest` holds UNTOUCHED. */
struct row {
    const char *name;
    void (*run)(long n);
    bool (*check)(long n);
    size_t bytes;
    enum {
        LONGS,
        INTS,
        DOUBLES
    } type;
    bool global; /* `source` and `dest` are globals instead of heap blocks */
};

extern const struct row *row; /* the one being run */
extern int me, npes;
extern void *source, *dest;
extern long *lock;
/* Consecutive collectives alternate between two of each, as the specification requires. */
extern long *psync[2];
extern double *pwrk[2];
extern unsigned long fetched; /* the sum of what a loop read */

static long pattern(int pe, size_t i)
{
    return 1000003L * (pe + 1) + (long)i;
}

static bool holds_pattern(const long *words, size_t count, int pe, size_t first)
{
    for (size_t i = 0; i < count; i++)
        if (words[i] != pattern(pe, first + i))
            return false;
    return true;
}

/* Words */

static void p8(long n)
{
    long *const words = dest;
    if (me == 0)
        for (long i = 0; i < n; i++)
            shmem_long_p(&words[i & (STREAM - 1)], i & (STREAM - 1), 1);
}

static bool p8_right(long n)
{
    const long *const words = dest;
    for (long i = 0; i < STREAM; i++)
        if (words[i] != (me == 1 && i < n ? i : UNTOUCHED))
            return false;
    return true;
}

static void p8_quiet(long n)
{
    long *const word = dest;
    if (me == 0)
        for (long i = 0; i < n; i++) {
            shmem_long_p(word, i, 1);
            shmem_quiet();
        }
}

static void pingpong(long n)
{
    long *const word = dest;
    if (me == 0)
        for (long i = 0; i < n; i++) {
            shmem_long_p(word, i, 1);
            shmem_long_wait_until(word, SHMEM_CMP_EQ, i);
        }
    if (me == 1)
        for (long i = 0; i < n; i++) {
            shmem_long_wait_until(word, SHMEM_CMP_EQ, i);
            shmem_long_p(word, i, 0);
        }
}

static bool last_arrived(long n)
{
    return me != 1 || *(long *)dest == n - 1;
}

static void g8(long n)
{
    const long *const word = source;
    unsigned long sum = 0;
    if (me == 0)
        for (long i = 0; i < n; i++)
            sum += (unsigned long)shmem_long_g(word, 1);
    fetched = sum;
}

static bool g8_right(long n)
{
    return me != 0 || fetched == (unsigned long)(n * pattern(1, 0));
}

/* Steps Knuth's linear congruential generator, whose high bits give PE 0 or 1 and a word. */
static inline size_t random_word(uint64_t *state, int *pe)
{
    *state = *state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    *pe = (int)(*state >> 63);
    return (*state >> 40) % TABLE;
}

static void gather(long n)
{
    const long *const words = source;
    unsigned long sum = 0;
    uint64_t state = 0;
    int pe;
    if (me == 0)
        for (long i = 0; i < n; i++) {
            const size_t word = random_word(&state, &pe);
            sum += (unsigned long)shmem_long_g(&words[word], pe);
        }
    fetched = sum;
}

static bool gather_right(long n)
{
    unsigned long sum = 0;
    uint64_t state = 0;
    int pe;
    for (long i = 0; me == 0 && i < n; i++) {
        const size_t word = random_word(&state, &pe);
        sum += (unsigned long)pattern(pe, word);
    }
    return fetched == sum;
}

static void scatter(long n)
{
    long *const words = dest;
    uint64_t state = 0;
    int pe;
    if (me == 0)
        for (long i = 0; i < n; i++) {
            const size_t word = random_word(&state, &pe);
            shmem_long_p(&words[word], (long)word, pe);
        }
}

static bool scatter_right(long n)
{
    bool written[TABLE] = {false};
    uint64_t state = 0;
    int pe;
    for (long i = 0; i < n; i++) {
        const size_t word = random_word(&state, &pe);
        written[word] |= pe == me;
    }
    for (long word = 0; word < TABLE; word++)
        if (((const long *)dest)[word] != (written[word] ? word : UNTOUCHED))
            return false;
    return true;
}

static void fadd(long n)
{
    long *const word = dest;
    unsigned long sum = 0;
    if (me == 0)
        for (long i = 0; i < n; i++)
            sum += (unsigned long)shmem_long_atomic_fetch_add(word, 1, 1);
    fetched = sum;
}

static bool fadd_right(long n)
{
    return me == 0 ? fetched == (unsigned long)(n * UNTOUCHED + n * (n - 1) / 2) : last_arrived(n);
}

static void locked_add(long n)
{
    long *const word = dest;
    for (long i = 0; i < n; i++) {
        shmem_set_lock(lock);
        shmem_long_p(word, shmem_long_g(word, 1) + 1, 1);
        shmem_clear_lock(lock);
    }
}

static bool locked_add_right(long n)
{
    return last_arrived(n * npes);
}

/* Blocks */

static void put(long n)
{
    if (me == 0)
        for (long i = 0; i < n; i++)
            shmem_putmem(dest, source, row->bytes, 1);
}

static bool put_right(long n)
{
    (void)n;
    return me != 1 || holds_pattern(dest, row->bytes / sizeof(long), 0, 0);
}

static void iput(long n)
{
    if (me == 0)
        for (long i = 0; i < n; i++)
            shmem_int_iput(dest, source, DEST_STRIDE, SOURCE_STRIDE, row->bytes / sizeof(int), 1);
}

static void iget(long n)
{
    if (me == 0)
        for (long i = 0; i < n; i++)
            shmem_int_iget(dest, source, DEST_STRIDE, SOURCE_STRIDE, row->bytes / sizeof(int), 1);
}

static bool strided_right(long n)
{
    const int *const ints = dest;
    const int receiver = row->run == iput;
    (void)n;
    for (size_t i = 0; i < DEST_STRIDE * row->bytes / sizeof(int); i++) {
        const bool written = me == receiver && i % DEST_STRIDE == 0;
        if (ints[i] != (written ? pattern(!receiver, i / DEST_STRIDE * SOURCE_STRIDE) : UNTOUCHED))
            return false;
    }
    return true;
}

/* Collectives */

static void barrier(long n)
{
    for (long i = 0; i < n; i++)
        shmem_barrier_all();
}

/* A barrier leaves nothing to look at, so one more has to deliver a put. */
static bool barrier_right(long n)
{
    shmem_long_p(dest, n + me, (me + 1) % npes);
    shmem_barrier_all();
    return *(long *)dest == n + (me + npes - 1) % npes;
}

static void sum(long n)
{
    const int count = (int)(row->bytes / sizeof(double));
    for (long i = 0; i < n; i++)
        shmem_double_sum_to_all(dest, source, count, 0, 0, npes, pwrk[i & 1], psync[i & 1]);
}

static bool sum_right(long n)
{
    const double *const sums = dest;
    (void)n;
    for (size_t i = 0; i < row->bytes / sizeof(double); i++)
        if (2 * sums[i] != (double)(npes * (pattern(0, i) + pattern(npes - 1, i))))
            return false;
    return true;
}

static void bcast(long n)
{
    for (long i = 0; i < n; i++) {
        shmem_broadcast64(dest, source, row->bytes / 8, 0, 0, 0, npes, psync[0]);
        shmem_barrier_all();
    }
}

static bool bcast_right(long n)
{
    (void)n;
    return me == 0 || holds_pattern(dest, row->bytes / 8, 0, 0);
}

static void collect(long n)
{
    const size_t count = row->bytes / 8 * (size_t)(me + 1);
    for (long i = 0; i < n; i++)
        shmem_collect64(dest, source, count, 0, 0, npes, psync[i & 1]);
}

static bool collect_right(long n)
{
    const long *part = dest;
    (void)n;
    for (int pe = 0; pe < npes; pe++) {
        const size_t count = row->bytes / 8 * (size_t)(pe + 1);
        if (!holds_pattern(part, count, pe, 0))
            return false;
        part += count;
    }
    return true;
}

static void alltoall(long n)
{
    for (long i = 0; i < n; i++)
        shmem_alltoall64(dest, source, row->bytes / 8, 0, 0, npes, psync[i & 1]);
}

static bool alltoall_right(long n)
{
    const size_t count = row->bytes / 8;
    (void)n;
    for (int pe = 0; pe < npes; pe++)
        if (!holds_pattern((long *)dest + count * (size_t)pe, count, pe, count * (size_t)me))
            return false;
    return true;
}

static void malloc_free(long n)
{
    unsigned long granted = 0;
    for (long i = 0; i < n; i++) {
        void *const block = shmem_malloc(row->bytes);
        granted += block != NULL;
        shmem_free(block);
    }
    fetched = granted;
}

static bool malloc_free_right(long n)
{
    return fetched == (unsigned long)n;
}

#if HAVE_TEAMS
static void team_sum(long n)
{
    for (long i = 0; i < n; i++)
        shmem_double_sum_reduce(SHMEM_TEAM_WORLD, dest, source, row->bytes / sizeof(double));
}

static void team_bcast(long n)
{
    for (long i = 0; i < n; i++) {
        shmem_long_broadcast(SHMEM_TEAM_WORLD, dest, source, row->bytes / 8, 0);
        shmem_barrier_all();
    }
}

static void team_collect(long n)
{
    const size_t count = row->bytes / 8 * (size_t)(me + 1);
    for (long i = 0; i < n; i++)
        shmem_long_collect(SHMEM_TEAM_WORLD, dest, source, count);
}

static void team_alltoall(long n)
{
    for (long i = 0; i < n; i++)
        shmem_long_alltoall(SHMEM_TEAM_WORLD, dest, source, row->bytes / 8);
}
#endif

static const struct row rows[] = {
    {"p8", p8, p8_right, 8, LONGS, false},
    {"p8_quiet", p8_quiet, last_arrived, 8, LONGS, false},
    {"g8", g8, g8_right, 8, LONGS, false},
    {"fadd", fadd, fadd_right, 8, LONGS, false},
    {"gather", gather, gather_right, 8, LONGS, false},
    {"scatter", scatter, scatter_right, 8, LONGS, false},
    {"static_g8", g8, g8_right, 8, LONGS, true},
    {"static_fadd", fadd, fadd_right, 8, LONGS, true},
    {"pingpong", pingpong, last_arrived, 8, LONGS, false},
    {"put64k", put, put_right, 64 * KIB, LONGS, false},
    {"put1m", put, put_right, MIB, LONGS, false},
    {"static_put64k", put, put_right, 64 * KIB, LONGS, true},
    {"iput4k", iput, strided_right, 4096 * sizeof(int), INTS, false},
    {"iget4k", iget, strided_right, 4096 * sizeof(int), INTS, false},
    {"barrier", barrier, barrier_right, 0, LONGS, false},
    {"sum8", sum, sum_right, 8, DOUBLES, false},
    {"sum8k", sum, sum_right, 8 * KIB, DOUBLES, false},
    {"sum1m", sum, sum_right, MIB, DOUBLES, false},
    {"bcast8", bcast, bcast_right, 8, LONGS, false},
    {"bcast1m", bcast, bcast_right, MIB, LONGS, false},
    {"collect", collect, collect_right, 64, LONGS, false},
    {"alltoall1k", alltoall, alltoall_right, KIB, LONGS, false},
    {"malloc_free", malloc_free, malloc_free_right, 4 * KIB, LONGS, false},
    {"lock", locked_add, locked_add_right, 8, LONGS, false},
#if HAVE_TEAMS
    {"team_sum8", team_sum, sum_right, 8, DOUBLES, false},
    {"team_sum8k", team_sum, sum_right, 8 * KIB, DOUBLES, false},
    {"team_sum1m", team_sum, sum_right, MIB, DOUBLES, false},
    {"team_bcast8", team_bcast, bcast_right, 8, LONGS, false},
    {"team_bcast1m", team_bcast, bcast_right, MIB, LONGS, false},
    {"team_collect", team_collect, collect_right, 64, LONGS, false},
    {"team_alltoall1k", team_alltoall, alltoall_right, KIB, LONGS, false},
#endif
};

#endif
