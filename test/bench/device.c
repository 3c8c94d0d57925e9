/* Usage: device ROW...
 * PE 0 does small operations on PE 1, in batches of 32 with a quiet. Each row runs twice, and
 * callgrind counts the second time for device.pl. Every result is checked. */
#include <shmem.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <valgrind/callgrind.h>

enum {
    BATCH = 32,
    BATCHES = 200,
    SPREAD = 1 << 22 /* words that `scatter` aims at */
};

static long statics[BATCH];
static long local[BATCH];

#define ROW(name, operation)                                                                       \
    static void name##_row(long *words)                                                            \
    {                                                                                              \
        for (int batch = 0; batch < BATCHES; batch++) {                                            \
            for (long i = 0; i < BATCH; i++)                                                       \
                (operation);                                                                       \
            shmem_quiet();                                                                         \
        }                                                                                          \
    }

ROW(p, shmem_long_p(&words[i], i, 1))
ROW(putmem, shmem_putmem(&words[i], &local[i], sizeof *local, 1))
ROW(scatter, shmem_long_p(&words[i * (SPREAD / BATCH)], i, 1))
ROW(get_nbi, shmem_getmem_nbi(&local[i], &words[i], sizeof *local, 1))
ROW(g, local[i] = shmem_long_g(&words[i], 1))
ROW(add, shmem_long_atomic_add(&words[i], i, 1))
ROW(fetch_add, local[i] = shmem_long_atomic_fetch_add(&words[i], i, 1))

typedef struct row {
    const char *name;
    void (*run)(long *words);
    enum {
        PUTS,
        GETS,
        ADDS
    } kind;
    bool on_statics;
    long stride;
} row_t;

static const row_t rows[] = {
    {"p", p_row, PUTS, false, 1},
    {"static_p", p_row, PUTS, true, 1},
    {"putmem", putmem_row, PUTS, false, 1},
    {"scatter", scatter_row, PUTS, false, SPREAD / BATCH},
    {"get_nbi", get_nbi_row, GETS, false, 1},
    {"g", g_row, GETS, false, 1},
    {"add", add_row, ADDS, false, 1},
    {"fetch_add", fetch_add_row, ADDS, false, 1},
};

static bool run(const row_t *row, long *words)
{
    for (long i = 0; i < BATCH; i++) {
        words[i * row->stride] = row->kind == GETS ? i : 0;
        local[i] = row->kind == GETS ? -1 : i;
    }
    shmem_barrier_all();
    if (shmem_my_pe() == 0) {
        row->run(words);
        CALLGRIND_TOGGLE_COLLECT;
        row->run(words);
        CALLGRIND_TOGGLE_COLLECT;
        CALLGRIND_DUMP_STATS_AT(row->name);
    }
    shmem_barrier_all();
    if (shmem_my_pe() != (row->kind == GETS ? 0 : 1))
        return true;
    const long *const results = row->kind == GETS ? local : words;
    bool right = true;
    for (long i = 0; i < BATCH; i++)
        right &= results[i * row->stride] == (row->kind == ADDS ? 2L * BATCHES * i : i);
    return right;
}

int main(int argc, char **argv)
{
    shmem_init();
    long *const heap = shmem_malloc(SPREAD * sizeof *heap);
    CALLGRIND_START_INSTRUMENTATION;
    for (int i = 1; i < argc; i++) {
        const row_t *row = rows;
        while (row < rows + sizeof rows / sizeof *rows && strcmp(row->name, argv[i]) != 0)
            row++;
        if (row == rows + sizeof rows / sizeof *rows || !heap || shmem_n_pes() != 2) {
            fprintf(stderr, "device: cannot run '%s': it needs a known row and 2 PEs.\n", argv[i]);
            shmem_global_exit(2);
        }
        if (!run(row, row->on_statics ? statics : heap)) {
            fprintf(stderr, "device: %s gave a wrong result.\n", row->name);
            shmem_global_exit(1);
        }
    }
    shmem_finalize();
    return 0;
}
