/* What the programs that test the extensions share. */
#ifndef TEST_API_EXT_H
#define TEST_API_EXT_H

#include "check.h"

#include <pthread.h>
#include <shmemx.h>
#include <string.h>
#include <unistd.h>

#define WORLD SHMEM_TEAM_WORLD

static int me, npes, left, right;

static inline void start(int level)
{
    int provided;
    CHECK_EQ(shmem_init_thread(level, &provided), 0);
    me = shmem_my_pe();
    npes = shmem_n_pes();
    left = (me + npes - 1) % npes;
    right = (me + 1) % npes;
}

static inline int is_done(shmemx_request_handle_t request)
{
    int done = -1;
    shmemx_test_req(request, &done);
    CHECK(done == 0 || done == 1);
    return done;
}

/* By waiting and by testing in turn. */
static inline void finish(shmemx_request_handle_t request)
{
    static _Thread_local unsigned turn;
    CHECK(request);
    if (turn++ % 2)
        shmemx_wait_req(request);
    else
        while (!is_done(request))
            continue;
    CHECK(is_done(request));
}

enum {
    THREADS = 3
};

/* `run` gets a pointer to its thread's number. */
static inline void in_threads(void *(*run)(void *))
{
    pthread_t threads[THREADS];
    int numbers[THREADS];
    for (int i = 0; i < THREADS; i++) {
        numbers[i] = i;
        CHECK_EQ(pthread_create(&threads[i], NULL, run, &numbers[i]), 0);
    }
    for (int i = 0; i < THREADS; i++)
        CHECK_EQ(pthread_join(threads[i], NULL), 0);
}

#endif
