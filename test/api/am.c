/* What active messages promise, a part for each promise. */
#include "api/am.h"

#include <dirent.h>
#include <limits.h>
#include <stdalign.h>
#include <stdint.h>

enum {
    PES_MAX = 16,
    MIB = 1 << 20
};

static int me, npes;

/* Around the pieces of both transports, and the window. */
static const size_t sizes[] = {0,      1,      7,     8,     9,      100,
                               16383,  16384,  16385, 32768, 131071, 131072,
                               131073, 524288, MIB,   0,     3,      3 * MIB + 5};
static size_t requests_from[PES_MAX], replies_from[PES_MAX];

static unsigned char pattern(size_t at, size_t bytes, int pe)
{
    return (unsigned char)(at * 7 + (at >> 8) + (at >> 16) + bytes + (size_t)pe);
}

/* Checks a payload from `sender`, and makes it one from this PE. */
static void turn_round(unsigned char *payload, size_t bytes, int sender, size_t *count)
{
    CHECK_EQ(bytes, sizes[count[sender]++]);
    CHECK_EQ((uintptr_t)payload % alignof(max_align_t), 0);
    for (size_t at = 0; at < bytes; at++) {
        CHECK_EQ(payload[at], pattern(at, bytes, sender));
        payload[at] = pattern(at, bytes, me);
    }
}

HANDLER(on_sized)
{
    turn_round(payload, nbytes, sender, requests_from);
    shmemx_am_reply(1, nbytes ? payload : NULL, nbytes, token);
    memset(payload, 0, nbytes);
}

HANDLER(on_sized_reply)
{
    turn_round(payload, nbytes, sender, replies_from);
}

static void payloads_of_every_size(void)
{
    const size_t count = sizeof sizes / sizeof *sizes;
    unsigned char *const buffer = malloc(4 * MIB);
    CHECK(buffer);
    for (size_t i = 0; i < count; i++) {
        for (size_t at = 0; at < sizes[i]; at++)
            buffer[at + 1] = pattern(at, sizes[i], me);
        for (int pe = 0; pe < npes; pe++)
            shmemx_am_request(pe, 0, sizes[i] ? buffer + 1 : NULL, sizes[i]);
    }
    free(buffer);
    shmemx_am_quiet();
    for (int pe = 0; pe < npes; pe++)
        CHECK_EQ(replies_from[pe], count);
}

static atomic_int pinged, ponged;

HANDLER(on_ping)
{
    shmemx_am_reply(1, NULL, 0, token);
    pinged++;
}

HANDLER(on_pong)
{
    ponged++;
}

/* Each kind of wait: with no call at all, by polling, and after the library was polled. */
static void progress_without_calls(void)
{
    for (int round = 1; round <= 12; round++) {
        shmemx_am_request(next_pe(), 0, NULL, 0);
        while (pinged < round || ponged < round)
            if (round % 3 == 0)
                shmemx_am_poll();
            else
                usleep(100);
    }
}

static long source, dest, counter, arrived;

HANDLER(on_transfer)
{
    const long value = shmem_long_g(&source, sender);
    CHECK_EQ(shmem_long_atomic_fetch_add(&counter, 1, sender), value);
    shmem_long_p(&dest, value + 1, sender);
}

HANDLER(on_arrival)
{
    shmem_long_atomic_inc(&arrived, me);
}

static void handlers_that_transfer(void)
{
    for (source = 0; source < 20; source++) {
        shmemx_am_request(next_pe(), 0, NULL, 0);
        shmemx_am_quiet();
        CHECK_EQ(dest, source + 1);
    }
    shmemx_am_request(next_pe(), 1, NULL, 0);
    shmem_long_wait_until(&arrived, SHMEM_CMP_EQ, 1);
}

static long hops, echoes;

/* A chain of requests, some by way of a reply, with a slow link near its end. */
HANDLER(on_hop)
{
    int left = *(int *)payload - 1;
    if (left == 2)
        usleep(20000);
    hops++;
    if (left > 0 && left % 3 == 0)
        shmemx_am_reply(1, &left, sizeof left, token);
    else if (left > 0)
        shmemx_am_request(next_pe(), 0, &left, sizeof left);
}

HANDLER(on_hop_reply)
{
    echoes++;
    shmemx_am_request(sender, 0, payload, nbytes);
}

static long total(const long *count)
{
    long sum = 0;
    for (int pe = 0; pe < npes; pe++)
        sum += shmem_long_g(count, pe);
    return sum;
}

/* From every PE or from one, and beginning with a request or with a reply. */
static void barrier_outlasts_chains(void)
{
    for (int length = 30; length < 34; length++) {
        const int starters = length < 32 ? npes : 1;
        if (me < starters)
            shmemx_am_request(next_pe(), 0, &length, sizeof length);
        shmem_barrier_all();
        CHECK_EQ(total(&hops), starters * length);
        CHECK_EQ(total(&echoes), starters * ((length - 1) / 3));
        shmem_barrier_all();
        hops = echoes = 0;
        shmem_barrier_all();
    }
}

static shmemx_am_mutex mutex;
static long guarded;
static _Thread_local int holding;

HANDLER(on_guarded)
{
    CHECK(!holding);
    shmemx_am_mutex_lock(&mutex);
    guarded++;
    shmemx_am_mutex_unlock(&mutex);
}

/* Many windows' worth go out while the lock keeps every PE's handlers from running. */
static void mutex_excludes_handlers(void)
{
    static char block[64 * 1024];
    const int count = 40;
    CHECK_EQ(shmemx_am_mutex_trylock(&mutex), 0);
    CHECK(shmemx_am_mutex_trylock(&mutex) != 0);
    holding = 1;
    shmem_sync_all();
    for (int i = 0; i < count; i++) {
        shmemx_am_request(next_pe(), 0, block, sizeof block);
        shmemx_am_poll();
    }
    shmem_sync_all();
    CHECK_EQ(guarded, 0);
    holding = 0;
    shmemx_am_mutex_unlock(&mutex);
    shmem_barrier_all();
    CHECK_EQ(guarded, count);
}

/* The thread that advances a collective must not get stuck in a handler that wants the lock. */
static void collective_under_mutex(void)
{
    shmemx_request_handle_t request;
    int done = 0;
    shmemx_am_mutex_lock(&mutex);
    shmem_sync_all();
    if (me == 0) {
        usleep(2000);
        for (int pe = 0; pe < npes; pe++)
            shmemx_am_request(pe, 0, NULL, 0);
        usleep(20000);
    }
    shmemx_team_sync_nb(SHMEM_TEAM_WORLD, &request);
    for (; !done; usleep(100))
        shmemx_test_req(request, &done);
    shmemx_am_mutex_unlock(&mutex);
}

static int odd_calls, even_calls;

HANDLER(on_odd)
{
    CHECK_EQ(*(int *)payload % 2, 1);
    odd_calls++;
}

HANDLER(on_even)
{
    CHECK_EQ(*(int *)payload % 2, 0);
    even_calls++;
}

static void any_ids(void)
{
    int ids[] = {1000, INT_MAX, 5, 65536, 2, 1 << 30, 77, 3};
    for (size_t i = 0; i < sizeof ids / sizeof *ids; i++)
        shmemx_am_attach(ids[i], ids[i] % 2 ? on_odd : on_even);
    for (size_t i = 0; i < sizeof ids / sizeof *ids; i++) {
        shmemx_am_request(next_pe(), ids[i], &ids[i], sizeof *ids);
        shmem_barrier_all();
        shmemx_am_detach(ids[i]);
    }
    CHECK_EQ(odd_calls, 4);
    CHECK_EQ(even_calls, 4);
}

static int handler_threads(void)
{
    int count = 0;
    DIR *const tasks = opendir("/proc/self/task");
    CHECK(tasks);
    for (const struct dirent *task; (task = readdir(tasks));) {
        char text[PATH_MAX];
        snprintf(text, sizeof text, "/proc/self/task/%s/comm", task->d_name);
        FILE *const file = fopen(text, "r");
        if (file) {
            count += fgets(text, sizeof text, file) && strcmp(text, "tessera-am\n") == 0;
            fclose(file);
        }
    }
    closedir(tasks);
    return count;
}

/* Finalize completes a chain, and forgets the handlers. */
static void restart(void)
{
    for (int round = 0; round < 2; round++) {
        int length = 3 * npes;
        hops = 0;
        shmemx_am_attach(0, on_hop);
        shmemx_am_attach(1, on_hop_reply);
        shmemx_am_request(next_pe(), 0, &length, sizeof length);
        shmem_finalize();
        CHECK_EQ(hops, length);
        shmem_init();
    }
}

int main(void)
{
    shmem_init();
    me = shmem_my_pe();
    npes = shmem_n_pes();
    CHECK(npes <= PES_MAX);
    shmemx_am_quiet();
    shmemx_am_poll();
    CHECK_EQ(handler_threads(), 0);

    with_handlers(on_sized, on_sized_reply, payloads_of_every_size);
    CHECK_EQ(handler_threads(), 1);
    with_handlers(on_ping, on_pong, progress_without_calls);
    with_handlers(on_transfer, on_arrival, handlers_that_transfer);
    with_handlers(on_hop, on_hop_reply, barrier_outlasts_chains);
    shmemx_am_mutex_init(&mutex);
    with_handlers(on_guarded, on_guarded, mutex_excludes_handlers);
    with_handlers(on_guarded, on_guarded, collective_under_mutex);
    shmemx_am_mutex_destroy(&mutex);
    any_ids();
    restart();
    shmem_finalize();
    return 0;
}
