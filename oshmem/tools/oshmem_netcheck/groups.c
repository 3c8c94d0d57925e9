/* Many at once: PEs in collectives, contexts, and threads. oshmem_verify goes deeper on the first.
 */
#include "checks.h"
#include "harness.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static void expect_sums(const char *routine, const uint64_t *sums, size_t count, uint64_t serial,
                        int last_pe)
{
    /* A sample of elements, since each costs a loop over the PEs. */
    for (size_t i = 0; i < count; i += 1 + (size_t)ring.size / 8) {
        uint64_t expected = 0;
        for (int pe = 0; pe <= last_pe; pe++)
            expected += datum(serial, pe, i);
        expect_value(routine, sums[i], expected, last_pe);
    }
}

/* Each PE gives `count` words in all, and `part` of them to each PE where the routine divides. */
static void collectives(size_t part)
{
    const size_t count = part * (size_t)ring.size, bytes = count * sizeof(uint64_t);
    uint64_t *const source = symmetric(2 * bytes), *const dest = source + count;
    const uint64_t serial = new_serial();
    step("%zu bytes", bytes);
    fill(source, bytes, serial, ring.me);
    shmem_barrier_all();

    shmem_uint64_broadcast(SHMEM_TEAM_WORLD, dest, source, count, ring.origin);
    expect_data("shmem_uint64_broadcast", dest, bytes, serial, ring.origin);
    shmem_sync_all();
    shmem_uint64_sum_reduce(SHMEM_TEAM_WORLD, dest, source, count);
    expect_sums("shmem_uint64_sum_reduce", dest, count, serial, ring.size - 1);
    shmem_sync_all();
    shmem_uint64_sum_inscan(SHMEM_TEAM_WORLD, dest, source, count);
    expect_sums("shmem_uint64_sum_inscan", dest, count, serial, ring.me);
    shmem_sync_all();
    shmem_uint64_collect(SHMEM_TEAM_WORLD, dest, source, part);
    for (int pe = 0; pe < ring.size; pe++)
        expect_data("shmem_uint64_collect", dest + (size_t)pe * part, part * sizeof *dest, serial,
                    pe);
    shmem_sync_all();
    shmem_uint64_alltoall(SHMEM_TEAM_WORLD, dest, source, part);
    for (size_t i = 0; i < count; i++) {
        const int pe = (int)(i / part);
        expect_value("shmem_uint64_alltoall", dest[i],
                     datum(serial, pe, (size_t)ring.me * part + i % part), pe);
    }
    shmem_free(source);
}

void check_collectives(void)
{
    collectives(1);
    collectives(1 + 32 * KIB / (size_t)ring.size);
}

enum {
    LANES = 4,
    LANE_BYTES = 20000,
    LANE_TURNS = 5
};

/* The traffic of one context or thread. */
typedef struct lane {
    shmem_ctx_t ctx;
    int to; /* ring.to, as the context numbers it */
    uint64_t serial;
    char *inbox;
    uint64_t *count; /* shared by all lanes */
} lane_t;

static void *drive(void *argument)
{
    const lane_t *const lane = argument;
    char *const buffer = allocate(LANE_BYTES);
    for (uint64_t turn = LANE_TURNS; turn-- > 0;) {
        const uint64_t serial = lane->serial + (turn << 32);
        fill(buffer, LANE_BYTES, serial, ring.me);
        shmem_ctx_putmem_nbi(lane->ctx, lane->inbox, buffer, LANE_BYTES, lane->to);
        shmem_ctx_uint64_atomic_inc(lane->ctx, lane->count, lane->to);
        shmem_ctx_quiet(lane->ctx);
        memset(buffer, 0, LANE_BYTES);
        shmem_ctx_getmem(lane->ctx, buffer, lane->inbox, LANE_BYTES, lane->to);
        if (!holds(buffer, LANE_BYTES, serial, ring.me))
            fault("a get from PE %d does not return what was put before a quiet", ring.to);
    }
    free(buffer);
    return NULL;
}

/* Lanes 0 and 1 share the default context. The last is of a team that numbers the PEs backwards. */
static void run_lanes(bool in_threads)
{
    uint64_t *const count = symmetric(sizeof *count + LANES * LANE_BYTES);
    shmem_team_t backwards;
    lane_t lanes[LANES];
    for (int i = 0; i < LANES; i++)
        lanes[i] = (lane_t){SHMEM_CTX_DEFAULT, ring.to, new_serial(),
                            (char *)(count + 1) + i * LANE_BYTES, count};
    lanes[3].to = ring.size - 1 - ring.to;
    errno = ENOMEM;
    require(shmem_team_split_strided(SHMEM_TEAM_WORLD, ring.size - 1, -1, ring.size,
                                     &(shmem_team_config_t){1}, SHMEM_TEAM_NUM_CONTEXTS,
                                     &backwards) == 0 &&
                shmem_ctx_create(SHMEM_CTX_SERIALIZED, &lanes[2].ctx) == 0 &&
                shmem_team_create_ctx(backwards, 0, &lanes[3].ctx) == 0,
            "making a team and contexts");
    *count = 0;
    shmem_barrier_all();

    pthread_t threads[LANES];
    for (int i = 0; i < LANES; i++) {
        if (in_threads)
            require((errno = pthread_create(&threads[i], NULL, drive, &lanes[i])) == 0,
                    "pthread_create");
        else
            drive(&lanes[i]);
    }
    for (int i = 0; in_threads && i < LANES; i++)
        pthread_join(threads[i], NULL);
    shmem_barrier_all();

    for (int i = 0; i < LANES; i++)
        expect_data("shmem_ctx_putmem_nbi", lanes[i].inbox, LANE_BYTES, lanes[i].serial, ring.from);
    expect_value("the count of shmem_ctx_uint64_atomic_inc", *count, LANES * LANE_TURNS, ring.from);
    shmem_ctx_destroy(lanes[2].ctx);
    shmem_ctx_destroy(lanes[3].ctx);
    shmem_team_destroy(backwards);
    shmem_free(count);
}

void check_contexts(void)
{
    step("in one thread");
    run_lanes(false);
}

/* The other checks run at the level of shmem_init, as most programs do. */
void check_threads(void)
{
    int level;
    shmem_query_thread(&level);
    if (level != SHMEM_THREAD_MULTIPLE) {
        step("starting again with SHMEM_THREAD_MULTIPLE");
        shmem_finalize();
        errno = ENOTSUP;
        require(shmem_init_thread(SHMEM_THREAD_MULTIPLE, &level) == 0 &&
                    level == SHMEM_THREAD_MULTIPLE,
                "shmem_init_thread");
    }
    step("in %d threads", LANES);
    run_lanes(true);
}
