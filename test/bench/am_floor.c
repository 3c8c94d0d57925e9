/* Short active messages between two PEs of a node, beside the hardware's floor.
 *
 *     am_floor [ROUNDS]
 *
 * A round is one short batch of each row, so that all meet the same distance between the cores.
 * Prints "ROW BEST MEDIAN RATIO": nanoseconds for one iteration, and the median over the rounds of
 * the row's time divided by the floor's. Every batch is checked. */
#define _POSIX_C_SOURCE 200809L
#include <shmemx.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    ROUNDS_MAX = 10000,
    WARM_UP = 200
};

/* Handler ids. */
enum {
    COUNT,
    ECHO
};

static int me;
static atomic_long *own_flag, *other_flag;
static long sent;          /* the numbers go on from batch to batch */
static atomic_long newest; /* the last that arrived here */

static void on_count(void *payload, size_t nbytes, int sender, shmemx_am_token_t token)
{
    (void)token;
    const long number = *(const long *)payload;
    if (nbytes != sizeof number || sender == me ||
        number != atomic_load_explicit(&newest, memory_order_relaxed) + 1) {
        fprintf(stderr, "am_floor: PE %d: wrong result\n", me);
        shmem_global_exit(1);
    }
    atomic_store_explicit(&newest, number, memory_order_release);
}

static void on_echo(void *payload, size_t nbytes, int sender, shmemx_am_token_t token)
{
    shmemx_am_reply(COUNT, payload, nbytes, token);
    on_count(payload, nbytes, sender, token);
}

static void await_all(void)
{
    while (newest != sent)
        shmemx_am_poll();
}

static void flag_trip(long n)
{
    static long turn;
    for (const long end = turn + n; turn < end;) {
        turn++;
        if (me == 0)
            atomic_store_explicit(other_flag, turn, memory_order_release);
        while (*own_flag != turn)
            continue;
        if (me == 1)
            atomic_store_explicit(other_flag, turn, memory_order_release);
    }
}

static void am_trip(long n)
{
    if (me == 1) {
        sent += n;
        await_all();
    }
    for (long i = 0; me == 0 && i < n; i++) {
        sent++;
        shmemx_am_request(1, ECHO, &sent, sizeof sent);
        await_all();
    }
}

static void am_stream(long n)
{
    for (long i = 0; i < n; i++) {
        sent++;
        shmemx_am_request(!me, COUNT, &sent, sizeof sent);
    }
    while (newest < sent)
        shmemx_am_poll();
}

static struct row {
    const char *name;
    void (*run)(long n);
    long iterations;
    double times[ROUNDS_MAX], ratios[ROUNDS_MAX];
} rows[] = {{"flag_trip", flag_trip, 500, {0}, {0}},
            {"am_trip", am_trip, 500, {0}, {0}},
            {"am_stream", am_stream, 5000, {0}, {0}}};

static double batch(const struct row *row)
{
    shmem_barrier_all();
    row->run(WARM_UP);
    shmem_sync_all();
    const double start = shmemx_wtime();
    row->run(row->iterations);
    return (shmemx_wtime() - start) * 1e9 / (double)row->iterations;
}

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

int main(int argc, char **argv)
{
    const long rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 500;
    struct row *const end = rows + sizeof rows / sizeof *rows;
    shmem_init();
    me = shmem_my_pe();
    own_flag = shmem_calloc(1, sizeof *own_flag);
    other_flag = shmem_n_pes() == 2 ? shmem_ptr(own_flag, !me) : NULL;
    if (argc > 2 || rounds < 1 || rounds > ROUNDS_MAX || !other_flag) {
        fprintf(stderr, "Usage, on one node: oshrun -n 2 %s [ROUNDS, up to %d]\n", argv[0],
                ROUNDS_MAX);
        shmem_global_exit(2);
    }
    shmemx_am_attach(COUNT, on_count);
    shmemx_am_attach(ECHO, on_echo);
    for (long round = 0; round < rounds; round++)
        for (struct row *row = rows; row < end; row++) {
            row->times[round] = batch(row);
            row->ratios[round] = row->times[round] / rows->times[round];
        }
    for (struct row *row = rows; me == 0 && row < end; row++) {
        qsort(row->times, (size_t)rounds, sizeof(double), ascending);
        qsort(row->ratios, (size_t)rounds, sizeof(double), ascending);
        printf("%s %.1f %.1f %.2f\n", row->name, row->times[0], row->times[rounds / 2],
               row->ratios[rounds / 2]);
    }
    shmem_finalize();
    return 0;
}
