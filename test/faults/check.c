/* A wrong program for each of the checker's diagnoses, and right ones that look wrong. check.test
 * finds the lines that a report must name by their comments. */
#include <pthread.h>
#include <shmemx.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define WORLD SHMEM_TEAM_WORLD

/* Longer than the checker takes to call something a deadlock. */
enum {
    LONG_SLEEP = 3
};

static int me, npes;
static long flag, in[64], out[64], psync[SHMEM_SYNC_SIZE], locks[2];

static void order(void)
{
    if (me == 1)
        shmem_sync_all();                       /* order */
    shmem_long_broadcast(WORLD, out, in, 1, 0); /* order */
    if (me != 1)
        shmem_sync_all();
}

static void routine(void)
{
    if (me == 1)
        shmem_long_max_reduce(WORLD, out, in, 1); /* routine */
    else
        shmem_long_sum_reduce(WORLD, out, in, 1); /* routine */
}

static void root(void)
{
    shmem_long_broadcast(WORLD, out, in, 1, me == 1); /* root */
}

static void count(void)
{
    shmem_long_sum_reduce(WORLD, out, in, me == 1 ? 3 : 2); /* count */
}

static void type(void)
{
    if (me == 1)
        shmem_double_sum_reduce(WORLD, (double *)out, (double *)in, 1); /* type */
    else
        shmem_long_sum_reduce(WORLD, out, in, 1); /* type */
}

static void active_set(void)
{
    shmem_barrier(0, 0, me == 1 ? 2 : npes, psync); /* active_set */
}

static void outsider(void)
{
    shmem_barrier(0, 0, npes - 1, psync); /* outsider */
}

static void extra_barrier(void)
{
    if (me % 2 == 0)
        shmem_barrier_all(); /* extra_barrier */
}

static void nonblocking(void)
{
    shmemx_request_handle_t request;
    shmemx_long_broadcast_nb(WORLD, out, in, 1, me, &request); /* nonblocking */
    shmem_long_wait_until(&flag, SHMEM_CMP_EQ, 1);
}

static void size(void)
{
    shmem_malloc(me == 1 ? 200 : 100); /* size */
}

static void size_nb(void)
{
    shmemx_malloc_nb(me == 1 ? 200 : 100); /* size_nb */
}

static void overrun(void)
{
    long *const block = shmem_malloc(8 * sizeof *block); /* overrun */
    shmem_malloc(64);
    if (me == 0)
        shmem_long_p(&block[8], 1, 1); /* overrun */
}

static void strided(void)
{
    long *const block = shmem_malloc(8 * sizeof *block);
    if (me == 0)
        shmem_long_iget(out, block, 1, 2, 5, 1); /* strided */
}

static void freed(void)
{
    long *const block = shmem_malloc(64);
    shmem_free(block); /* freed */
    if (me == 0)
        shmem_long_get(out, block, 2, 1); /* freed */
}

static void misaligned(void)
{
    shmem_long_atomic_add((long *)((char *)in + 4), 1, 1); /* misaligned */
}

static void overlap(void)
{
    shmem_long_alltoall(WORLD, in + 1, in, 2); /* overlap */
}

static void dead_team(void)
{
    shmem_team_t team;
    shmem_team_split_strided(WORLD, 0, 1, npes, NULL, 0, &team);
    shmem_team_destroy(team); /* dead_team */
    shmem_team_sync(team);    /* dead_team */
}

static void dead_context(void)
{
    shmem_ctx_t ctx;
    shmem_ctx_create(0, &ctx);
    shmem_ctx_destroy(ctx);             /* dead_context */
    shmem_ctx_long_p(ctx, &flag, 1, 0); /* dead_context */
}

static void dirty_psync(void)
{
    psync[3] = 7;
    shmem_barrier(0, 0, npes, psync); /* dirty_psync */
}

static void unset_psync(void)
{
    shmem_barrier(0, 0, npes, shmem_malloc(sizeof psync)); /* unset_psync */
}

static void unlock(void)
{
    if (me == 1)
        shmem_clear_lock(locks); /* unlock */
}

static void *keep_putting(void *unused)
{
    while (!unused)
        shmem_long_p(out, 1, me); /* funneled */ /* serialized */
    return unused;
}

static void funneled(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, keep_putting, NULL);
    pthread_join(thread, NULL);
}

static void serialized(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, keep_putting, NULL);
    shmem_long_wait_until(&flag, SHMEM_CMP_EQ, 1);
}

static void changed_source(void)
{
    shmem_long_put_nbi(out, in, 40, (me + 1) % npes); /* changed_source */
    in[17]++;
    shmem_quiet(); /* changed_source */
}

static void freed_source(void)
{
    const size_t bytes = 1 << 20;
    char *const dest = shmem_malloc(bytes);
    char *const source = mmap(NULL, bytes, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    shmem_putmem_nbi(dest, source, bytes, me); /* freed_source */
    munmap(source, bytes);
    shmem_barrier_all();
}

static void lost_flag(void)
{
    if (me == 1)
        shmem_long_wait_until(&flag, SHMEM_CMP_EQ, 1); /* lost_flag */
}

static void lock_cycle(void)
{
    if (me < 2)
        shmem_set_lock(&locks[me]); /* lock_cycle */
    shmem_barrier_all();
    if (me < 2)
        shmem_set_lock(&locks[1 - me]); /* lock_cycle */
}

static void lone_request(void)
{
    shmemx_request_handle_t request;
    if (me == 1 && shmemx_team_sync_nb(WORLD, &request) == 0)
        shmemx_wait_req(request); /* lone_request */
}

static void *set_flags_late(void *unused)
{
    sleep(LONG_SLEEP);
    for (int pe = 0; pe < npes; pe++)
        shmem_long_atomic_set(&flag, 1, pe);
    return unused;
}

static void right_sleeper(void)
{
    if (me == 1)
        set_flags_late(NULL);
    shmem_long_wait_until(&flag, SHMEM_CMP_EQ, 1);
}

static void right_thread(void)
{
    pthread_t thread;
    const bool helped = me == 1 && pthread_create(&thread, NULL, set_flags_late, NULL) == 0;
    shmem_long_wait_until(&flag, SHMEM_CMP_EQ, 1);
    if (helped)
        pthread_join(thread, NULL);
}

static void slow_handler(void *payload, size_t bytes, int sender, shmemx_am_token_t token)
{
    (void)bytes;
    (void)sender;
    (void)token;
    set_flags_late(payload);
}

static void right_handler(void)
{
    shmemx_am_attach(0, slow_handler);
    if (me == 0)
        shmemx_am_request(1, 0, NULL, 0);
    shmem_long_wait_until(&flag, SHMEM_CMP_EQ, 1);
}

/* Calls that do not wait may come at different points on different PEs. */
static void right_freedoms(void)
{
    shmemx_request_handle_t request;
    if (me == 0)
        shmem_barrier_all();
    long *const block = shmemx_malloc_nb(64);
    shmemx_long_sum_reduce_nb(WORLD, out, in, 4, &request);
    if (me != 0)
        shmem_barrier_all();
    shmemx_wait_req(request);
    for (int i = 0; i < 3; i++)
        shmem_broadcast64(out, in, 2, i % npes, 0, 0, npes, psync);
    shmem_barrier_all();
    shmem_long_put_nbi(block, in, 8, (me + 1) % npes);
    shmem_barrier_all();
    in[0]++;
    shmemx_free_nb(block);
}

#define CASE(name)                                                                                 \
    {                                                                                              \
#name, name                                                                                \
    }

static const struct {
    const char *name;
    void (*run)(void);
} cases[] = {
    CASE(order),         CASE(routine),      CASE(root),          CASE(count),
    CASE(type),          CASE(active_set),   CASE(outsider),      CASE(extra_barrier),
    CASE(nonblocking),   CASE(size),         CASE(size_nb),       CASE(overrun),
    CASE(strided),       CASE(freed),        CASE(misaligned),    CASE(overlap),
    CASE(dead_team),     CASE(dead_context), CASE(dirty_psync),   CASE(unset_psync),
    CASE(unlock),        CASE(funneled),     CASE(serialized),    CASE(changed_source),
    CASE(freed_source),  CASE(lost_flag),    CASE(lock_cycle),    CASE(lone_request),
    CASE(right_sleeper), CASE(right_thread), CASE(right_handler), CASE(right_freedoms),
};

int main(int argc, char **argv)
{
    size_t i = 0;
    while (argc < 2 || strcmp(cases[i].name, argv[1]) != 0)
        if (++i == sizeof cases / sizeof *cases)
            return 2;
    void (*const run)(void) = cases[i].run;
    int provided;
    shmem_init_thread(run == funneled       ? SHMEM_THREAD_FUNNELED
                      : run == right_thread ? SHMEM_THREAD_MULTIPLE
                                            : SHMEM_THREAD_SERIALIZED,
                      &provided);
    me = shmem_my_pe();
    npes = shmem_n_pes();
    run();
    if (argc < 3)
        shmem_finalize();
    const char *const preload = getenv("LD_PRELOAD");
    printf("ended with LD_PRELOAD=%s\n", preload ? preload : "");
    return 0;
}
