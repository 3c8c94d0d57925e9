/* Pairs of accesses, for three PEs. With the argument `racy` each case leaves out what orders them.
 * A comment names the case on both of its lines, and a case's variable has its name. Those from
 * `load` on need oshcc --races. */
#include <shmemx.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool fixed;
static int me;
static volatile long sink;
static long *flag; /* a fresh word for each case */

static void raise_flag(int pe)
{
    shmem_long_atomic_set(flag, 1, pe);
}

static void await_flag(void)
{
    shmem_long_wait_until(flag, SHMEM_CMP_EQ, 1);
}

static void barrier_if_fixed(void)
{
    if (fixed)
        shmem_barrier_all();
}

static void two_puts(void)
{
    static long put_put;
    if (me == 0)
        shmem_long_p(&put_put, 1, 1); /* put_put */
    barrier_if_fixed();
    if (me == 2)
        shmem_long_p(&put_put, 2, 1); /* put_put */
}

static void equal_puts(void)
{
    static long same_value;
    for (int pe = 0; pe < 3; pe++) {
        if (me == pe)
            shmem_long_p(&same_value, 1, 1); /* same_value */
        barrier_if_fixed();
    }
}

static void sync_is_no_quiet(void)
{
    static long synced;
    if (me == 0)
        shmem_long_p(&synced, 1, 1); /* synced */
    if (fixed)
        shmem_quiet();
    shmem_sync_all();
    if (me == 2)
        sink = shmem_long_g(&synced, 1); /* synced */
}

static void put_then_get(void)
{
    static long unfinished;
    if (me != 0)
        return;
    shmem_long_p(&unfinished, 1, 1); /* unfinished */
    if (fixed)
        shmem_quiet();
    sink = shmem_long_g(&unfinished, 1); /* unfinished */
}

static void one_origin(void)
{
    static long unfenced;
    if (me != 0)
        return;
    shmem_long_p(&unfenced, 1, 1); /* unfenced */
    if (fixed)
        shmem_fence();
    shmem_long_p(&unfenced, 2, 1); /* unfenced */
}

static void fence_is_for_one_pe(void)
{
    static long third_party;
    if (me == 0) {
        shmem_long_p(&third_party, 1, 1); /* third_party */
        if (fixed)
            shmem_pe_quiet((const int[]){1}, 1);
        else
            shmem_pe_quiet((const int[]){2}, 1);
        shmem_fence();
        raise_flag(2);
    } else if (me == 2) {
        await_flag();
        sink = shmem_long_g(&third_party, 1); /* third_party */
    }
}

static void fence_passes_gets(void)
{
    static long passed_get;
    static long copy;
    if (me != 0)
        return;
    shmem_long_get_nbi(&copy, &passed_get, 1, 1); /* passed_get */
    if (fixed)
        shmem_quiet();
    shmem_fence();
    shmem_long_p(&passed_get, 1, 1); /* passed_get */
}

static void barrier_is_for_one_context(void)
{
    static long other_context;
    shmem_ctx_t ctx;
    shmem_ctx_create(0, &ctx);
    if (me == 0)
        shmem_ctx_long_p(ctx, &other_context, 1, 1); /* other_context */
    if (fixed)
        shmem_ctx_quiet(ctx);
    shmem_barrier_all();
    if (me == 2)
        sink = shmem_long_g(&other_context, 1); /* other_context */
    shmem_ctx_destroy(ctx);
}

static void sync_is_for_one_team(void)
{
    static long other_team;
    shmem_team_t team;
    shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, fixed ? 2 : 1, 2, NULL, 0, &team);
    if (me == 0)
        shmem_long_p(&other_team, 1, 1); /* other_team */
    shmem_quiet();
    if (team != SHMEM_TEAM_INVALID)
        shmem_team_sync(team);
    if (me == 2)
        sink = shmem_long_g(&other_team, 1); /* other_team */
    shmem_team_destroy(team);
}

static void atomics(void)
{
    static long atomic_put;
    static union {
        long whole;
        int half;
    } two_sizes;
    static union {
        int count;
        float real;
    } two_types;
    if (me == 0) {
        shmem_long_atomic_inc(&atomic_put, 1);        /* atomic_put */
        shmem_long_atomic_inc(&two_sizes.whole, 1);   /* two_sizes */
        shmem_int_atomic_set(&two_types.count, 1, 1); /* two_types */
    }
    barrier_if_fixed();
    if (me == 2) {
        shmem_long_p(&atomic_put, 1, 1);               /* atomic_put */
        shmem_int_atomic_inc(&two_sizes.half, 1);      /* two_sizes */
        shmem_float_atomic_set(&two_types.real, 1, 1); /* two_types */
    }
}

static void domains(void)
{
    static long two_domains;
    shmem_ctx_t ctx;
    shmem_team_create_ctx(fixed ? SHMEM_TEAM_WORLD : SHMEM_TEAM_SHARED, 0, &ctx);
    if (me == 0) {
        shmem_long_atomic_inc(&two_domains, 0);          /* two_domains */
        shmem_ctx_long_atomic_inc(ctx, &two_domains, 0); /* two_domains */
    }
    shmem_ctx_destroy(ctx);
}

static void strides(void)
{
    static int strided[12];
    const int source[4] = {me};
    if (me == 0)
        shmem_int_iput(strided, source, 2, 1, 4, 1); /* strided */
    if (me == 2)
        shmem_int_iput(strided + 1, source, fixed ? 2 : 3, 1, 4, 1); /* strided */
}

static void locks(void)
{
    static long locked;
    static long words[2];
    long *const lock = &words[!fixed && me == 2];
    shmem_set_lock(lock);
    if (me == 0)
        shmem_long_p(&locked, 1, 1); /* locked */
    if (me == 2)
        sink = shmem_long_g(&locked, 1); /* locked */
    shmem_clear_lock(lock);
}

static void collectives(void)
{
    static long reduced;
    static long part;
    static long one_way;
    shmem_long_sum_reduce(SHMEM_TEAM_WORLD, &reduced, &part, 1); /* reduced */
    barrier_if_fixed();
    if (me == 0)
        sink = shmem_long_g(&reduced, 1); /* reduced */
    shmem_barrier_all();
    if (me == 0)
        shmem_long_p(&one_way, 1, 1); /* one_way */
    shmem_quiet();
    shmem_long_broadcast(SHMEM_TEAM_WORLD, &reduced, &part, 1, fixed ? 0 : 1);
    if (me == 2)
        sink = shmem_long_g(&one_way, 1); /* one_way */
}

static void missing_fence(void)
{
    static struct {
        int data, flag;
    } load;
    if (me == 0) {
        shmem_int_p(&load.data, 42, 1); /* load */
        if (fixed)
            shmem_fence();
        shmem_int_p(&load.flag, 1, 1);
    } else if (me == 1) {
        shmem_int_wait_until(&load.flag, SHMEM_CMP_EQ, 1);
        sink = load.data; /* load */
    }
}

static void signal_is_for_its_payload(void)
{
    static long unsignalled;
    static long payload;
    if (me == 0) {
        shmem_long_p(&unsignalled, 1, 1); /* unsignalled */
        if (fixed)
            shmem_fence();
        shmem_long_put_signal(&payload, &(long){1}, 1, (uint64_t *)flag, 1, SHMEM_SIGNAL_SET, 1);
    } else if (me == 1) {
        shmem_signal_wait_until((uint64_t *)flag, SHMEM_CMP_EQ, 1);
        sink = payload;
        sink = unsignalled; /* unsignalled */
    }
}

static void buffers(void)
{
    static long remote;
    static long early_result;
    static long early_sum;
    shmemx_request_handle_t request;
    shmem_long_get_nbi(&early_result, &remote, 1, 1); /* early_result */
    if (fixed)
        shmem_quiet();
    sink = early_result; /* early_result */

    shmemx_long_sum_reduce_nb(SHMEM_TEAM_WORLD, &early_sum, &remote, 1, &request); /* early_sum */
    if (fixed)
        shmemx_wait_req(request);
    sink = early_sum; /* early_sum */
    shmemx_wait_req(request);
}

static void private_source(void)
{
    static long dest[3];
    volatile long *const source = calloc(1, sizeof *source);
    shmem_long_put_nbi(&dest[me], (const long *)source, 1, 1); /* local */
    if (fixed)
        shmem_quiet();
    *source = 0; /* local */
    shmem_quiet();
    free((void *)source);
}

static void copies(void)
{
    char *const block = shmem_calloc(100, 1);
    static char copied[100];
    unsigned char text[100];
    if (me == 0) {
        shmem_getmem(text, block + 40, 8, 1);  /* offset */
        shmem_putmem(copied, "changed", 8, 1); /* copied */
    }
    barrier_if_fixed();
    if (me == 1) {
        memset(block, 1, 100);     /* offset */
        memcpy(text, copied, 100); /* copied */
        sink = text[0];
    }
    shmem_free(block);
}

static void stack_element(void)
{
    static long remote[4];
    long element[4];
    shmem_long_get_nbi(element, remote, 4, 1); /* stack_element */
    if (fixed)
        shmem_quiet();
    sink = element[2]; /* stack_element */
    shmem_quiet();
}

static void strings(void)
{
    static char measured[16], rewritten[16], compared[16];
    char text[16];
    if (me == 0) {
        shmem_putmem(measured, "word", 5, 1); /* measured */
        shmem_getmem(text, rewritten, 5, 1);  /* rewritten */
        shmem_putmem(compared + 1, "word", 5, 1);
    }
    barrier_if_fixed();
    if (me == 1) {
        sink = (long)strlen(measured);                /* measured */
        strncpy(rewritten, "word", sizeof rewritten); /* rewritten */
        sink = strcmp(compared, "differs at once");
    }
}

static void processor_atomic(void)
{
    static long two_kinds;
    if (me == 0)
        shmem_long_atomic_inc(&two_kinds, 1); /* two_kinds */
    barrier_if_fixed();
    if (me == 1)
        __atomic_fetch_add(&two_kinds, 1, __ATOMIC_SEQ_CST); /* two_kinds */
    if (me == 0)
        raise_flag(2);
    while (me == 2 && !__atomic_fetch_add(flag, 0, __ATOMIC_SEQ_CST))
        continue;
}

static void pointer(void)
{
    static long pointed;
    long *const other = shmem_ptr(&pointed, 1);
    if (me == 0 && other)
        *other = 1; /* pointed */
    barrier_if_fixed();
    if (me == 1)
        sink = pointed; /* pointed */
}

/* The rest have no race. */
static void polling(void)
{
    static long data[2];
    if (me == 0) {
        shmem_long_p(&data[0], 1, 2);
        shmem_quiet();
        raise_flag(1);
        shmem_long_p(&data[1], 1, 2);
        shmem_quiet();
        shmem_long_atomic_inc(flag, 1);
    } else if (me == 2) {
        while (shmem_long_atomic_fetch(flag, 1) < 1)
            continue;
        sink = shmem_long_g(&data[0], 2);
        for (long seen = 0; seen < 2; shmem_quiet())
            shmem_long_atomic_fetch_nbi(&seen, flag, 1);
        sink = shmem_long_g(&data[1], 2);
    }
}

static void ping_pong(void)
{
    static long data;
    for (long round = 0; round < 20 && me < 2; round++) {
        if (round % 2 == me) {
            shmem_long_p(&data, round, !me);
            shmem_fence();
            shmem_long_p(flag, 1, !me);
        } else {
            await_flag();
            *flag = 0;
            if (data != round)
                shmem_global_exit(3);
        }
    }
}

/* PE 2's clock takes several messages, in both directions. */
static void many_flags(void)
{
    static int flags[1000];
    int copy[1000];
    if (me == 0) {
        for (int i = 0; i < 1000; i++)
            copy[i] = 1;
        shmem_int_put(flags, copy, 1000, 1);
    } else if (me == 1) {
        shmem_int_wait_until_all(flags, 1000, NULL, SHMEM_CMP_EQ, 1);
        raise_flag(2);
    } else {
        await_flag();
        shmem_int_get(copy, flags, 1000, 1);
    }
}

static void repeats(void)
{
    static long same[3];
    static long counter;
    for (int i = 0; i < 3; i++) {
        shmem_long_p(&same[me], 7, 0);
        shmem_long_atomic_inc(&counter, 0);
    }
}

static void read_back(void)
{
    static long word;
    shmem_long_p(&word, 5, (me + 1) % 3);
    shmem_fence();
    if (shmem_long_g(&word, (me + 1) % 3) != 5)
        shmem_global_exit(3);
    shmem_sync_all();
    sink = word;
}

static atomic_bool told;

static void tell(void *payload, size_t bytes, int sender, shmemx_am_token_t token)
{
    (void)payload, (void)bytes, (void)sender, (void)token;
    told = true;
}

static void message(void)
{
    static long data;
    shmemx_am_attach(0, tell);
    if (me == 0) {
        shmem_long_p(&data, 1, 1);
        shmem_quiet();
        shmemx_am_request(2, 0, NULL, 0);
    } else if (me == 2) {
        while (!told)
            shmemx_am_poll();
        sink = shmem_long_g(&data, 1);
    }
}

int main(int argc, char **argv)
{
    static void (*const cases[])(void) = {two_puts,
                                          equal_puts,
                                          sync_is_no_quiet,
                                          put_then_get,
                                          one_origin,
                                          fence_is_for_one_pe,
                                          fence_passes_gets,
                                          barrier_is_for_one_context,
                                          sync_is_for_one_team,
                                          atomics,
                                          domains,
                                          strides,
                                          locks,
                                          collectives,
                                          missing_fence,
                                          signal_is_for_its_payload,
                                          buffers,
                                          private_source,
                                          copies,
                                          strings,
                                          stack_element,
                                          processor_atomic,
                                          polling,
                                          ping_pong,
                                          many_flags,
                                          repeats,
                                          read_back,
                                          message,
                                          pointer};
    fixed = argc < 2 || strcmp(argv[1], "racy") != 0;
    shmem_init();
    me = shmem_my_pe();
    flag = shmem_calloc(sizeof cases / sizeof *cases, sizeof *flag);
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++, flag++) {
        cases[i]();
        shmem_barrier_all();
    }
    if (argc > 2 && me == 1)
        shmem_global_exit(0);
    shmem_finalize();
}
