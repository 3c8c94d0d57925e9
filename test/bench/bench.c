/* A benchmark in standard OpenSHMEM. compare.pl runs it on several libraries.
 *
 *     bench [--quick] [ROW...]   prints "ROW NANOSECONDS TRIP FLOOR RATIO" for those rows, or for
 * all bench start                only starts and ends, to be timed from outside
 *
 * A row's figure is the median of several batches, each of them checked. With --quick there is one
 * short batch, which is good for its check only. If $BENCH_PROBE names a file of zeros, TRIP is a
 * cache line's round trip between PEs 0 and 1 at the time of that batch. With -DWITH_FLOOR and
 * floor.c, two PEs that share memory follow each batch with one of the floor: FLOOR is its time,
 * and RATIO the median of the pairs' ratios. What was not measured is 0. */
#define _POSIX_C_SOURCE 200809L
#include <shmem.h>

#include "floor.h"
#include "rows.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum {
    BATCHES = 7,
    BATCH_NS = 12 * 1000 * 1000,
    QUICK_ITERATIONS = 5,
    GLOBAL_BYTES = 64 * KIB,
    PAGE = 4096,
    PROBE_TRIPS = 500,
    ROWS = sizeof rows / sizeof *rows
};

const struct row *row;
int me, npes;
void *source, *dest;
long *lock, *psync[2];
double *pwrk[2];
unsigned long fetched;

static _Alignas(PAGE) long global_source[GLOBAL_BYTES / 8], global_dest[GLOBAL_BYTES / 8];
static void *heap_source, *heap_dest;
static struct floor_words *floor_words;
static long *mailbox;
static volatile long *probe;

static _Noreturn void fail(const char *problem, const char *name)
{
    fprintf(stderr, "bench: PE %d: %s: %s\n", me, name, problem);
    shmem_global_exit(1);
    abort();
}

static long now(void)
{
    struct timespec clock;
    clock_gettime(CLOCK_MONOTONIC, &clock);
    return clock.tv_sec * 1000000000L + clock.tv_nsec;
}

static void open_probe(const char *path)
{
    const int file = open(path, O_RDWR);
    void *const page = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (page == MAP_FAILED)
        fail("cannot be mapped", path);
    close(file);
    probe = page;
}

/* Nanoseconds, with no library involved. The first trip only brings the two PEs together. */
static long round_trip(void)
{
    static long count;
    long start = 0;
    for (int i = 0; probe && me < 2 && i <= PROBE_TRIPS; i++) {
        count++;
        while (me == 1 && probe[0] != count)
            continue;
        probe[me * PAGE / 16] = count;
        while (me == 0 && probe[PAGE / 16] != count)
            continue;
        start = i ? start : now();
    }
    return start ? (now() - start) / PROBE_TRIPS : 0;
}

/* Whole pages, so that rows do not depend on where a library's allocator puts things. */
static void *zeroed_pages(size_t bytes)
{
    void *const block = shmem_align(PAGE, bytes);
    if (!block)
        fail("out of symmetric memory", "shmem_align");
    return memset(block, 0, bytes);
}

/* Everything that is not a global's row uses the heap, where every library is at its best. */
static void allocate(void)
{
    heap_source = zeroed_pages(MIB);
    heap_dest = zeroed_pages(MIB);
    mailbox = zeroed_pages(PAGE);
    floor_words = zeroed_pages(PAGE);
    lock = zeroed_pages(PAGE);
    for (int i = 0; i < 2; i++) {
        pwrk[i] = zeroed_pages(MIB);
        psync[i] = zeroed_pages(SHMEM_SYNC_SIZE * sizeof(long));
        for (int k = 0; k < SHMEM_SYNC_SIZE; k++)
            psync[i][k] = SHMEM_SYNC_VALUE;
    }
    shmem_barrier_all();
}

static void reset_buffers(void)
{
    const size_t bytes = row->global ? GLOBAL_BYTES : MIB;
    source = row->global ? global_source : heap_source;
    dest = row->global ? global_dest : heap_dest;
    memset(dest, UNTOUCHED, bytes);
    for (size_t i = 0; i < bytes / 8; i++) {
        if (row->type == INTS)
            ((int *)source)[i] = (int)pattern(me, i);
        else if (row->type == DOUBLES)
            ((double *)source)[i] = (double)pattern(me, i);
        else
            ((long *)source)[i] = pattern(me, i);
    }
}

#ifdef WITH_FLOOR
static bool has_floor(void)
{
    return npes == 2 && strncmp(row->name, "team_", 5) != 0 &&
           shmem_ptr(row->global ? global_dest : heap_dest, !me);
}

/* A short sum is held against the barrier's floor. The library's sum then satisfies the check. */
static void run_floor(long n)
{
    const bool as_barrier = strcmp(row->name, "sum8") == 0;
    floor_run(as_barrier ? "barrier" : row->name, n,
              (struct floor_words *[]){shmem_ptr(floor_words, 0), shmem_ptr(floor_words, 1)},
              (void *[]){shmem_ptr(dest, 0), shmem_ptr(dest, 1)});
    if (as_barrier)
        row->run(1);
}
#else
#define has_floor() false
#define run_floor NULL
#endif

/* Returns PE 0's time on every PE. It includes a last barrier, which completes the puts. */
static long batch(void (*run)(long), long n)
{
    reset_buffers();
    shmem_barrier_all();
    const long start = now();
    run(n);
    shmem_barrier_all();
    *mailbox = now() - start;

    if (!row->check(n))
        fail("the result is wrong", row->name);
    shmem_barrier_all();
    const long time = shmem_long_g(mailbox, 0);
    shmem_barrier_all();
    return time;
}

/* Iterations that fill a batch. The shorter of two tries counts, because a first touch or a lost
 * time slice would end the search early, and leave the last barrier a large part of the time. */
static long calibrate(void)
{
    for (long n = 1;; n *= 8) {
        long time = batch(row->run, n);
        if (time < BATCH_NS / 8)
            continue;
        const long again = batch(row->run, n);
        time = again < time ? again : time;
        if (time >= BATCH_NS / 8)
            return n * BATCH_NS / time + 1;
    }
}

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Of items that are `width` numbers each, by the first of those. */
static const double *median(double *items, size_t count, size_t width)
{
    qsort(items, count, width * sizeof *items, ascending);
    return items + count / 2 * width;
}

static void measure(const struct row *chosen, bool quick)
{
    row = chosen;
    const bool floored = has_floor();
    const long n = quick ? QUICK_ITERATIONS : calibrate();
    const size_t batches = quick ? 1 : BATCHES;
    double times[2 * BATCHES], floors[BATCHES], ratios[BATCHES];
    for (size_t i = 0; i < batches; i++) {
        times[2 * i] = (double)batch(row->run, n) / (double)n;
        times[2 * i + 1] = (double)round_trip();
        floors[i] = floored ? (double)batch(run_floor, n) / (double)n : 0;
        ratios[i] = floored ? times[2 * i] / floors[i] : 0;
    }
    const double *const middle = median(times, batches, 2);
    if (me == 0) {
        printf("%s %.3f %.0f %.3f %.3f\n", row->name, middle[0], middle[1],
               *median(floors, batches, 1), *median(ratios, batches, 1));
        fflush(stdout);
    }
}

static const struct row *find(const char *name)
{
    for (size_t i = 0; i < ROWS; i++)
        if (strcmp(rows[i].name, name) == 0)
            return &rows[i];
    fail("there is no such row; run with no arguments to see them all", name);
}

int main(int argc, char **argv)
{
    shmem_init();
    me = shmem_my_pe();
    npes = shmem_n_pes();

    if (argc == 2 && strcmp(argv[1], "start") == 0) {
        shmem_barrier_all();
        if (me == 0)
            printf("started %d PEs\n", npes);
    } else {
        if (npes < 2 || npes > MAX_PES)
            fail("the rows need from 2 to 128 PEs", "oshrun -n");
        const bool quick = argc > 1 && strcmp(argv[1], "--quick") == 0;
        const char *const probe_file = getenv("BENCH_PROBE");
        if (probe_file)
            open_probe(probe_file);
        allocate();
        for (int i = 1 + quick; i < argc; i++)
            measure(find(argv[i]), quick);
        for (size_t i = 0; argc == 1 + quick && i < ROWS; i++)
            measure(&rows[i], quick);
    }
    shmem_finalize();
    return 0;
}
