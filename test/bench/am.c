/* The latency and rate of active messages, from PE 0 to the last PE.
 *
 *     am [--quick]   prints "ROW NANOSECONDS": one iteration, in the median of several batches
 *
 * Every batch is checked. With --quick there is one short batch, which is good for its check only.
 */
#define _POSIX_C_SOURCE 200809L
#include <shmemx.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    BATCHES = 7,
    QUICK_ITERATIONS = 5,
    WORDS_MAX = 128 * 1024
};

/* Handler ids. */
enum {
    COUNT,
    ECHO
};

/* What the sender does after each request. The target is in a barrier, except with SPIN, when it
 * makes no call either. */
typedef enum pace {
    STREAM,
    POLL,
    QUIET,
    SPIN
} pace_t;

static const struct row {
    const char *name;
    int id;
    pace_t pace;
    size_t words;
    long iterations;
} rows[] = {
    {"am_poll8", ECHO, POLL, 1, 2000},         {"am_quiet8", ECHO, QUIET, 1, 2000},
    {"am_asleep8", ECHO, SPIN, 1, 200},        {"am_rate8", COUNT, STREAM, 1, 50000},
    {"am_echo_rate8", ECHO, STREAM, 1, 50000}, {"am_rate1m", COUNT, STREAM, WORDS_MAX, 50},
};

static long payload_words[WORDS_MAX];
static atomic_long requests, replies, sum;

static void add_up(const long *words, size_t nbytes)
{
    sum += words[0] + words[nbytes / sizeof *words - 1];
}

static void on_count(void *payload, size_t nbytes, int sender, shmemx_am_token_t token)
{
    (void)sender, (void)token;
    add_up(payload, nbytes);
    replies++;
}

static void on_echo(void *payload, size_t nbytes, int sender, shmemx_am_token_t token)
{
    (void)sender;
    shmemx_am_reply(COUNT, payload, nbytes, token);
    requests++;
}

static double now(void)
{
    struct timespec clock;
    clock_gettime(CLOCK_MONOTONIC, &clock);
    return (double)clock.tv_sec * 1e9 + (double)clock.tv_nsec;
}

static void send_all(const struct row *row, long iterations, int target)
{
    for (long i = 1; i <= iterations; i++) {
        payload_words[0] = payload_words[row->words - 1] = i;
        shmemx_am_request(target, row->id, payload_words, row->words * sizeof(long));
        if (row->pace == QUIET)
            shmemx_am_quiet();
        while (row->pace == POLL && replies < i)
            shmemx_am_poll();
        while (row->pace == SPIN && replies < i)
            continue;
    }
    shmemx_am_quiet();
}

static double batch(const struct row *row, long iterations)
{
    const int me = shmem_my_pe();
    const int target = shmem_n_pes() - 1;
    requests = replies = sum = 0;
    shmem_barrier_all();
    const double start = now();
    if (me == 0)
        send_all(row, iterations, target);
    while (me == target && row->pace == SPIN && requests < iterations)
        continue;
    const double time = now() - start;
    shmem_barrier_all();

    const long counted = me == (row->id == ECHO ? 0 : target) ? iterations : 0;
    if (replies != counted || sum != counted * (counted + 1)) {
        fprintf(stderr, "am: PE %d: %s: wrong result\n", me, row->name);
        shmem_global_exit(1);
    }
    return time / (double)iterations;
}

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

int main(int argc, char **argv)
{
    const int quick = argc > 1;
    if (argc > 2 || (quick && strcmp(argv[1], "--quick") != 0)) {
        fprintf(stderr, "Usage: %s [--quick]\n", argv[0]);
        return 2;
    }
    shmem_init();
    shmemx_am_attach(COUNT, on_count);
    shmemx_am_attach(ECHO, on_echo);
    for (const struct row *row = rows; row < rows + sizeof rows / sizeof *rows; row++) {
        const size_t batches = quick ? 1 : BATCHES;
        double times[BATCHES];
        for (size_t i = 0; i < batches; i++)
            times[i] = batch(row, quick ? QUICK_ITERATIONS : row->iterations);
        qsort(times, batches, sizeof *times, ascending);
        if (shmem_my_pe() == 0)
            printf("%s %.1f\n", row->name, times[batches / 2]);
    }
    shmem_finalize();
    return 0;
}
