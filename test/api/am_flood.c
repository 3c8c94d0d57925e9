/* Floods in all directions, from several threads: order holds, handlers never overlap, and memory
 * stays far below what is sent although the handlers are slow. */
#include "api/am.h"

#include <pthread.h>

enum {
    PES_MAX = 8,
    THREADS = 3,
    SMALL_COUNT = 6000,
    BLOCK = 256 * 1024,
    BLOCK_COUNT = 200, /* 50 MiB */
    GROWTH_MAX = 24 << 20
};

typedef struct note {
    int thread;
    int number;
} note_t;

static int requests[PES_MAX][THREADS];
static atomic_int replies[PES_MAX][THREADS];
static atomic_int inside;

HANDLER(on_note)
{
    const note_t *const note = payload;
    CHECK_EQ(inside++, 0);
    CHECK_EQ(note->number, requests[sender][note->thread]++);
    if (note->number % 2)
        shmemx_am_reply(1, payload, nbytes, token);
    inside--;
}

HANDLER(on_note_reply)
{
    const note_t *const note = payload;
    CHECK_EQ(inside++, 0);
    CHECK_EQ(note->number / 2, replies[sender][note->thread]++);
    inside--;
}

/* A few notes are long enough to go in pieces, which other threads' must not come between. */
static void *send_notes(void *argument)
{
    note_t note[20000] = {{*(int *)argument, 0}};
    for (; note->number < SMALL_COUNT; note->number++) {
        for (int pe = 0; pe < shmem_n_pes(); pe++)
            shmemx_am_request(pe, 0, note, note->number % 499 ? sizeof *note : sizeof note);
        if (note->number % 3000 != 2999)
            continue;
        shmemx_am_quiet();
        for (int pe = 0; pe < shmem_n_pes(); pe++)
            CHECK_EQ(replies[pe][note->thread], (note->number + 1) / 2);
    }
    return NULL;
}

static void threads_flood(void)
{
    pthread_t threads[THREADS];
    int numbers[THREADS];
    for (int i = 0; i < THREADS; i++) {
        numbers[i] = i;
        CHECK_EQ(pthread_create(&threads[i], NULL, send_notes, &numbers[i]), 0);
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

static char block[BLOCK];
static size_t allocated_before;
static int blocks;

/* The first block stalls, so the senders get as far ahead as they are allowed to. */
HANDLER(on_block)
{
    CHECK_EQ(nbytes, BLOCK);
    if (blocks++ == 0)
        usleep(300000);
    CHECK(allocated() < allocated_before + GROWTH_MAX);
}

HANDLER(on_wish)
{
    shmemx_am_reply(1, block, BLOCK, token);
}

HANDLER(on_relay)
{
    shmemx_am_request(next_pe(), 1, payload, nbytes);
}

static void flood(int id, size_t bytes, int count, shmemx_am_mutex *mutex)
{
    blocks = 0;
    allocated_before = allocated();
    shmem_barrier_all();
    for (int i = 0; i < count; i++) {
        if (mutex)
            shmemx_am_mutex_lock(mutex);
        shmemx_am_request(next_pe(), id, block, bytes);
        if (mutex)
            shmemx_am_mutex_unlock(mutex);
        CHECK(allocated() < allocated_before + GROWTH_MAX);
    }
    shmem_barrier_all();
    CHECK_EQ(blocks, count);
}

static void blocks_flood(void)
{
    shmemx_am_mutex mutex;
    shmemx_am_mutex_init(&mutex);
    flood(1, BLOCK, BLOCK_COUNT, NULL);
    flood(1, BLOCK, BLOCK_COUNT, &mutex);
    flood(0, 0, BLOCK_COUNT, NULL);
    shmemx_am_mutex_destroy(&mutex);
}

static void relayed_flood(void)
{
    flood(0, BLOCK, BLOCK_COUNT, NULL);
}

int main(void)
{
    shmem_init_thread(SHMEM_THREAD_MULTIPLE, &(int){0});
    CHECK(shmem_n_pes() <= PES_MAX);
    with_handlers(on_note, on_note_reply, threads_flood);
    for (int pe = 0; pe < shmem_n_pes(); pe++)
        for (int thread = 0; thread < THREADS; thread++)
            CHECK_EQ(requests[pe][thread], SMALL_COUNT);
    with_handlers(on_wish, on_block, blocks_flood);
    with_handlers(on_relay, on_block, relayed_flood);
    shmem_finalize();
    return 0;
}
