/* How much of a reduction hides behind computation. See README.md.
 *
 * An iteration is a sum and a fixed amount of arithmetic: one after the other, or together. In the
 * "late" rows each PE in turn is first held up, as by input, for as long as the arithmetic takes.
 */
#include <shmemx.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    WORK_MICROSECONDS = 2000,
    COUNT = 16384,
    BATCHES_MAX = 7
};

typedef enum way {
    ABSENT,
    BLOCKING,
    NONBLOCKING
} way_t;

typedef struct row {
    const char *name;
    way_t sum;
    int computes;
    int late;
} row_t;

static const row_t rows[] = {
    {"compute", ABSENT, 1, 0},
    {"sum", BLOCKING, 0, 0},
    {"sum_nonblocking", NONBLOCKING, 0, 0},
    {"blocking", BLOCKING, 1, 0},
    {"nonblocking", NONBLOCKING, 1, 0},
    {"late_blocking", BLOCKING, 1, 1},
    {"late_nonblocking", NONBLOCKING, 1, 1},
};

static long source[COUNT], dest[COUNT];
static long work_steps;
static double seconds;
static int me, npes;

static void compute(long steps)
{
    static volatile double value;
    for (long i = 0; i < steps; i++)
        value = value / 2 + 1;
}

/* The fastest of a few tries, since anything that disturbs one slows it. */
static void calibrate(void)
{
    enum {
        STEPS = 100000
    };
    for (int try = 0; try < 10; try++) {
        const double began = shmemx_wtime();
        compute(STEPS);
        const long steps = (long)(STEPS * (WORK_MICROSECONDS / 1e6) / (shmemx_wtime() - began));
        work_steps = steps > work_steps ? steps : work_steps;
    }
    shmem_long_max_reduce(SHMEM_TEAM_WORLD, &work_steps, &work_steps, 1);
}

/* Returns the seconds that this PE spent, less those for which it was held up. */
static double iterate(const row_t *row, int turn)
{
    shmemx_request_handle_t request = NULL;
    for (long i = 0; i < COUNT; i++)
        source[i] = i + turn + me;
    shmem_sync_all();
    if (row->late && turn % npes == me)
        usleep(WORK_MICROSECONDS);

    const double began = shmemx_wtime();
    if (row->sum == BLOCKING)
        shmem_long_sum_reduce(SHMEM_TEAM_WORLD, dest, source, COUNT);
    if (row->sum == NONBLOCKING)
        shmemx_long_sum_reduce_nb(SHMEM_TEAM_WORLD, dest, source, COUNT, &request);
    if (row->computes)
        compute(work_steps);
    if (row->sum == NONBLOCKING)
        shmemx_wait_req(request);
    const double spent = shmemx_wtime() - began;

    for (long i = 0; row->sum != ABSENT && i < COUNT; i++)
        if (dest[i] != (i + turn) * npes + (long)npes * (npes - 1) / 2) {
            fprintf(stderr, "%s: element %ld is wrong on PE %d\n", row->name, i, me);
            shmem_global_exit(1);
        }
    return spent;
}

static int by_value(const void *a, const void *b)
{
    const double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

/* The median batch's microseconds for an iteration, averaged over the PEs. */
static double measure(const row_t *row, int batches, int iterations)
{
    static int turn;
    double times[BATCHES_MAX];
    for (int batch = 0; batch < batches; batch++) {
        seconds = 0;
        for (int i = 0; i < iterations; i++)
            seconds += iterate(row, turn++);
        shmem_double_sum_reduce(SHMEM_TEAM_WORLD, &seconds, &seconds, 1);
        times[batch] = seconds * 1e6 / npes / iterations;
    }
    qsort(times, (size_t)batches, sizeof *times, by_value);
    return times[batches / 2];
}

int main(int argc, char **argv)
{
    const int quick = argc == 2 && !strcmp(argv[1], "--quick");
    if (argc > 1 && !quick) {
        fprintf(stderr, "Usage: oshrun -n PES %s [--quick]\n", argv[0]);
        return 2;
    }
    shmem_init();
    me = shmem_my_pe();
    npes = shmem_n_pes();
    calibrate();
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        const double time = measure(&rows[i], quick ? 1 : BATCHES_MAX, quick ? 3 : 24);
        if (me == 0)
            printf("%-17s %.1f\n", rows[i].name, time);
    }
    shmem_finalize();
    return 0;
}
