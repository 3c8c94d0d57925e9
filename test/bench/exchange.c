/* Times an exchange of 32-byte records with random destinations: exchange [RECORDS [CALLS]].
 * With -DWITH_MPI it is done the usual MPI way, with buffers that are made once.
 * PE 0 prints the median of the slowest PE's milliseconds, and a digest of all results. */
#include <inttypes.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum {
    WARM_CALLS = 3,
    CALLS_MAX = 1000
};

typedef struct record {
    uint64_t origin;
    uint64_t index;
    uint64_t value;
    int pe;
    int call;
} record_t;

static int me, npes;
static record_t *input, *result;

static void require(int holds, const char *what)
{
    if (!holds) {
        fprintf(stderr, "exchange: PE %d: %s\n", me, what);
        exit(1);
    }
}

static void *allocate(size_t count, size_t size)
{
    void *const memory = calloc(count, size);
    require(memory != NULL, "out of memory");
    return memory;
}

#ifdef WITH_MPI
#include <mpi.h>

static record_t *packed;
static size_t capacity;
static int *table;
static MPI_Datatype record_type;

static void start(size_t count)
{
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &me);
    MPI_Comm_size(MPI_COMM_WORLD, &npes);
    MPI_Type_contiguous(sizeof(record_t), MPI_BYTE, &record_type);
    MPI_Type_commit(&record_type);
    input = allocate(count, sizeof *input);
    packed = allocate(count, sizeof *packed);
    table = allocate(5 * (size_t)npes, sizeof *table);
}

static size_t exchange(size_t count)
{
    int *const leaving = table;
    int *const arriving = leaving + npes;
    int *const from = arriving + npes;
    int *const to = from + npes;
    int *const next = to + npes;
    for (int pe = 0; pe < npes; pe++)
        leaving[pe] = 0;
    for (size_t i = 0; i < count; i++)
        leaving[input[i].pe]++;
    MPI_Alltoall(leaving, 1, MPI_INT, arriving, 1, MPI_INT, MPI_COMM_WORLD);
    size_t arrivals = 0;
    for (int pe = 0; pe < npes; pe++) {
        next[pe] = from[pe] = pe ? from[pe - 1] + leaving[pe - 1] : 0;
        to[pe] = (int)arrivals;
        arrivals += (size_t)arriving[pe];
    }
    if (arrivals > capacity) {
        free(result);
        capacity = arrivals + arrivals / 8;
        result = allocate(capacity, sizeof *result);
    }
    for (size_t i = 0; i < count; i++)
        packed[next[input[i].pe]++] = input[i];
    MPI_Alltoallv(packed, leaving, from, record_type, result, arriving, to, record_type,
                  MPI_COMM_WORLD);
    return arrivals;
}

static uint64_t over_all(uint64_t value, int sum)
{
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_UINT64_T, sum ? MPI_SUM : MPI_MAX, MPI_COMM_WORLD);
    return value;
}

static void stop(void)
{
    MPI_Finalize();
}
#else
#include <shmemx.h>

static shmemx_array_t array;

static void start(size_t count)
{
    shmem_init();
    me = shmem_my_pe();
    npes = shmem_n_pes();
    input = allocate(count, sizeof *input);
    array = (shmemx_array_t){.data = input, .size = sizeof *input, .capacity = count};
}

static size_t exchange(size_t count)
{
    require(!shmemx_exchange(SHMEM_TEAM_WORLD, &array, 1, &count, offsetof(record_t, pe), 0),
            "the exchange failed");
    input = result = array.data;
    return count;
}

static uint64_t over_all(uint64_t value, int sum)
{
    static uint64_t word;
    word = value;
    (sum ? shmem_uint64_sum_reduce : shmem_uint64_max_reduce)(SHMEM_TEAM_WORLD, &word, &word, 1);
    return word;
}

static void stop(void)
{
    shmem_finalize();
}
#endif

static uint64_t value_of(uint64_t origin, uint64_t index, int call)
{
    uint64_t bits = (origin << 48 ^ (uint64_t)call << 32 ^ index) * 0x9e3779b97f4a7c15U;
    bits = (bits ^ bits >> 29) * 0xbf58476d1ce4e5b9U;
    return bits ^ bits >> 32;
}

static uint64_t checked_digest(size_t count, int call)
{
    uint64_t digest = 0;
    for (size_t i = 0; i < count; i++) {
        const record_t *const record = &result[i];
        require(record->pe == me && record->call == call &&
                    record->value == value_of(record->origin, record->index, call),
                "a wrong record");
        require(i == 0 || record[-1].origin < record->origin ||
                    (record[-1].origin == record->origin && record[-1].index < record->index),
                "a wrong order");
        digest += record->value * (i + 1);
    }
    return digest;
}

static uint64_t now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

static int ascending(const void *a, const void *b)
{
    return (*(const uint64_t *)a > *(const uint64_t *)b) -
           (*(const uint64_t *)a < *(const uint64_t *)b);
}

int main(int argc, char **argv)
{
    const size_t count = argc > 1 ? strtoul(argv[1], NULL, 10) : 1000000;
    const size_t calls = argc > 2 ? strtoul(argv[2], NULL, 10) : 11;
    require(count >= 1 && count <= 1 << 30 && calls >= 1 && calls <= CALLS_MAX,
            "usage: exchange [RECORDS, up to 2^30 [CALLS, up to 1000]]");
    start(count);
    uint64_t times[WARM_CALLS + CALLS_MAX];
    uint64_t digest = 0;
    for (int call = 0; call < WARM_CALLS + (int)calls; call++) {
        for (size_t i = 0; i < count; i++) {
            const uint64_t value = value_of((uint64_t)me, i, call);
            input[i] = (record_t){(uint64_t)me, i, value, (int)(value % (uint64_t)npes), call};
        }
        over_all(0, 0);
        const uint64_t begun = now();
        const size_t arrivals = exchange(count);
        times[call] = over_all(now() - begun, 0);
        require(over_all(arrivals, 1) == count * (size_t)npes, "records were lost");
        digest += over_all(checked_digest(arrivals, call), 1);
    }
    qsort(times + WARM_CALLS, calls, sizeof *times, ascending);
    const uint64_t median = times[WARM_CALLS + calls / 2];
    if (me == 0)
        printf("%.4f %016" PRIx64 "\n", (double)median * 1e-6, digest);
    stop();
    return 0;
}
