/* Usage: random SEED STEPS. Build it with the files in random/, where random.h explains it. */
#include "random/random.h"

#include <inttypes.h>
#include <sched.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int me, npes, step;
static uint64_t seed;

uint64_t mix(uint64_t x)
{
    x += 0x9e3779b97f4a7c15U;
    x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9U;
    x = (x ^ (x >> 27)) * 0x94d049bb133111ebU;
    return x ^ (x >> 31);
}

size_t draw(size_t limit)
{
    static uint64_t drawn;
    return mix(mix(seed) + drawn++) % limit;
}

size_t draw_size(size_t limit)
{
    const size_t scale = (size_t)2 << draw(draw(4) ? 9 : 20);
    const size_t size = draw(scale + 1);
    return size % (limit + 1);
}

void delay(void)
{
    static uint64_t calls;
    const uint64_t chance = mix(mix(seed + ((uint64_t)me << 32)) + calls++);
    if (chance % 32 == 0)
        usleep((useconds_t)(chance >> 8) % 400);
    else if (chance % 32 < 4)
        sched_yield();
}

void fail(const char *format, ...)
{
    char text[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    fprintf(stderr, "random: seed %" PRIu64 ", step %d, PE %d of %d: %s\n", seed, step, me, npes,
            text);
    shmem_global_exit(1);
    abort();
}

static void end_epoch(void)
{
    quiet_all_contexts();
    shmem_barrier_all();
    memory_expect_all();
    expect_psyncs_restored();
    shmem_sync_all();
}

int main(int argc, char **argv)
{
    static void (*const kinds[])(void) = {
        put_step,       put_step,     put_step,      get_step,    get_step,    atomic_step,
        atomic_step,    lock_step,    sync_step,     heap_step,   split_step,  broadcast_step,
        broadcast_step, collect_step, alltoall_step, reduce_step, reduce_step, reduce_step};

    shmem_init();
    me = shmem_my_pe();
    npes = shmem_n_pes();
    const long steps = argc == 3 ? strtol(argv[2], NULL, 10) : 0;
    if (steps <= 0 || npes > MAX_PES)
        fail("usage: random SEED STEPS, on at most %d PEs", MAX_PES);
    seed = strtoull(argv[1], NULL, 10);

    memory_open();
    groups_open();
    shmem_barrier_all();
    while (step < steps) {
        size_t kind = 0;
        const size_t length = 1 + draw(MAX_EPOCH);
        for (size_t i = 0; i < length && step < steps && !memory_is_short(); i++, step++) {
            /* Runs of one kind find what one call leaves behind for the next. */
            if (i == 0 || draw(3) != 0)
                kind = draw(sizeof kinds / sizeof *kinds);
            delay();
            kinds[kind]();
        }
        end_epoch();
    }
    groups_close();
    memory_close();
    if (me == 0)
        printf("seed %" PRIu64 ": %d steps on %d PEs match the model\n", seed, step, npes);
    shmem_finalize();
    return 0;
}
