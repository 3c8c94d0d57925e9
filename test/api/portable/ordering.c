/* Ordering, progress, signals, waits and locks. Globals and the heap may take different routes, so
 * data and flag are tried in both. */
#include "../cases.h"

#include <sched.h>
#include <stdint.h>

enum {
    ROUNDS = 40,
    WORDS = 1500
};

typedef struct mailbox {
    long data[WORDS];
    uint64_t signal;
} mailbox_t;

/* Sends the values to one mailbox, and then the first of them as the signal of another. */
typedef void sender_t(mailbox_t *data, mailbox_t *flag, const long *values);

static void send_rounds(sender_t *send)
{
    static mailbox_t global;
    mailbox_t *const boxes[] = {&global, shmem_calloc(1, sizeof global)};
    static long values[WORDS];
    memset(&global, 0, sizeof global);
    for (long round = 1; round <= ROUNDS; round++) {
        mailbox_t *const data = boxes[round % 2];
        mailbox_t *const flag = boxes[round / 2 % 2];
        shmem_barrier_all();
        for (int i = 0; i < WORDS; i++)
            values[i] = round;
        send(data, flag, values);
        shmem_uint64_wait_until(&flag->signal, SHMEM_CMP_EQ, (uint64_t)round);
        for (int i = WORDS - 1; i >= 0; i--)
            CHECK_EQ(data->data[i], round);
    }
    shmem_free(boxes[1]);
}

static void put_fence_put(mailbox_t *data, mailbox_t *flag, const long *values)
{
    shmem_long_put_nbi(data->data, values, WORDS, right);
    shmem_fence();
    shmem_uint64_p(&flag->signal, (uint64_t)values[0], right);
}

static void put_fence_atomic(mailbox_t *data, mailbox_t *flag, const long *values)
{
    shmem_long_put(data->data, values, WORDS - 1, right);
    shmem_long_atomic_set(&data->data[WORDS - 1], values[0], right);
    shmem_fence();
    shmem_uint64_atomic_set(&flag->signal, (uint64_t)values[0], right);
}

static void store_fence_atomic(mailbox_t *data, mailbox_t *flag, const long *values)
{
    long *const mapped = shmem_ptr(data->data, right);
    if (mapped)
        memcpy(mapped, values, sizeof data->data);
    else
        shmem_long_put(data->data, values, WORDS, right);
    shmem_fence();
    shmem_uint64_atomic_set(&flag->signal, (uint64_t)values[0], right);
}

static void put_with_signal(mailbox_t *data, mailbox_t *flag, const long *values)
{
    (values[0] > ROUNDS / 2 ? shmem_long_put_signal : shmem_long_put_signal_nbi)(
        data->data, values, WORDS, &flag->signal, (uint64_t)values[0], SHMEM_SIGNAL_SET, right);
}

static void fence_orders_a_put_before_a_put(void)
{
    send_rounds(put_fence_put);
}

static void fence_orders_puts_and_atomics_before_an_atomic(void)
{
    send_rounds(put_fence_atomic);
}

static void fence_covers_plain_stores(void)
{
    send_rounds(store_fence_atomic);
}

static void a_signal_covers_its_payload(void)
{
    send_rounds(put_with_signal);
}

static void quiet_makes_a_put_visible_to_a_third_pe(void)
{
    static long data, flag;
    for (long round = 1; round <= ROUNDS; round++) {
        shmem_long_p(&data, round, left);
        shmem_quiet();
        shmem_long_atomic_set(&flag, round, right);
        shmem_long_wait_until(&flag, SHMEM_CMP_EQ, round);
        CHECK_EQ(shmem_long_g(&data, (left + npes - 1) % npes), round);
        shmem_sync_all();
    }
}

/* Store buffering: without a full fence, every PE could read the old value. */
static void quiet_orders_a_store_before_a_later_get(void)
{
    enum {
        TRIES = 300
    };
    static int words[TRIES], saw[TRIES];
    for (int i = 0; i < TRIES; i++) {
        shmem_sync_all();
        words[i] = 1;
        shmem_quiet();
        saw[i] = shmem_int_g(&words[i], right);
    }
    shmem_int_max_reduce(SHMEM_TEAM_WORLD, saw, saw, TRIES);
    for (int i = 0; i < TRIES; i++)
        CHECK_EQ(saw[i], 1);
}

static void signals_from_many_pes_add_up(void)
{
    static uint64_t signal;
    int *const slots = shmem_calloc((size_t)npes, sizeof *slots);
    shmem_int_put_signal(&slots[me], &npes, 1, &signal, 1, SHMEM_SIGNAL_ADD, 0);
    shmem_signal_add(&signal, (uint64_t)1 << 40, 0);
    const uint64_t total = (uint64_t)npes + ((uint64_t)npes << 40);
    if (me == 0) {
        CHECK_EQ(shmem_signal_wait_until(&signal, SHMEM_CMP_GE, total), total);
        for (int pe = 0; pe < npes; pe++)
            CHECK_EQ(slots[pe], npes);
    }
    shmem_free(slots);
}

static void poll_memory(const long *word, long value)
{
    while (__atomic_load_n(word, __ATOMIC_ACQUIRE) != value)
        sched_yield();
}

static void operations_finish_while_the_target_only_polls_its_memory(void)
{
    static long global[4];
    long *const heap = shmem_calloc(4, sizeof *heap);
    for (int i = 0; i < 2; i++) {
        long *const words = i ? heap : global;
        for (int pe = 1; me == 0 && pe < npes; pe++) {
            shmem_long_iput(words, (long[]){5, 6}, 2, 1, 2, pe);
            shmem_quiet();
            CHECK_EQ(shmem_long_g(&words[2], pe), 6);
            CHECK_EQ(shmem_long_atomic_fetch_add(&words[0], 2, pe), 5);
            CHECK_EQ(shmem_long_atomic_compare_swap(&words[0], 7, 8, pe), 7);
            shmem_fence();
            shmem_long_p(&words[3], 1, pe);
            shmem_quiet();
        }
        if (me != 0) {
            poll_memory(&words[3], 1);
            CHECK_EQ(words[0], 8);
        }
    }
    shmem_free(heap);
}

static void a_put_arrives_though_its_sender_makes_no_further_call(void)
{
    static long token, count;
    for (long lap = 1; lap <= 3; lap++) {
        shmem_long_p(&token, lap, right);
        shmem_long_atomic_inc(&count, right);
        poll_memory(&token, lap);
        poll_memory(&count, lap);
        shmem_sync_all();
    }
}

static void empty_and_fully_masked_wait_sets_return_at_once(void)
{
    static int words[3];
    const int masks[] = {1, -1, 2};
    int values[] = {1, 1, 1};
    size_t indices[3];
    for (size_t count = 0; count <= 3; count += 3) {
        int *const set = count ? words : NULL;
        const int *const mask = count ? masks : NULL;
        shmem_int_wait_until_all(set, count, mask, SHMEM_CMP_EQ, 1);
        shmem_int_wait_until_all_vector(set, count, mask, SHMEM_CMP_EQ, values);
        CHECK(shmem_int_wait_until_any(set, count, mask, SHMEM_CMP_EQ, 1) == SIZE_MAX);
        CHECK(shmem_int_wait_until_any_vector(set, count, mask, SHMEM_CMP_EQ, values) == SIZE_MAX);
        CHECK(shmem_int_test_any(set, count, mask, SHMEM_CMP_EQ, 0) == SIZE_MAX);
        CHECK_EQ(shmem_int_wait_until_some(set, count, indices, mask, SHMEM_CMP_EQ, 1), 0);
        CHECK_EQ(shmem_int_test_some(set, count, indices, mask, SHMEM_CMP_EQ, 0), 0);
        CHECK_EQ(shmem_int_test_all(set, count, mask, SHMEM_CMP_EQ, 1), 1);
        CHECK_EQ(shmem_int_test_all_vector(set, count, mask, SHMEM_CMP_EQ, values), 1);
    }
}

static void repeated_any_calls_reach_every_ready_index(void)
{
    static int a[8] = {1, 0, 1, 1, 0, 0, 0, 1}, b[4] = {1, 1, 1, 1};
    unsigned alone = 0, in_turn = 0, other = 0, unready = 0;
    for (int i = 0; i < 100; i++)
        alone |= 1U << shmem_int_wait_until_any(a, 8, NULL, SHMEM_CMP_EQ, 1);
    for (int i = 0; i < 500; i++) {
        in_turn |= 1U << shmem_int_test_any(a, 8, NULL, SHMEM_CMP_EQ, 1);
        unready |= 1U << shmem_int_test_any(a, 8, NULL, SHMEM_CMP_EQ, 0);
        other |= 1U << shmem_int_test_any(b, 4, NULL, SHMEM_CMP_EQ, 1);
    }
    CHECK(alone == 0x8d && in_turn == 0x8d && unready == 0x72 && other == 0xf);
}

static void waiting_for_some_meets_each_pe_once(void)
{
    int *const arrived = shmem_calloc((size_t)npes, sizeof *arrived);
    int *const seen = calloc((size_t)npes, sizeof *seen);
    size_t *const indices = calloc((size_t)npes, sizeof *indices);
    for (int pe = 0; pe < npes; pe++)
        shmem_int_atomic_set(&arrived[me], -1, pe);
    for (size_t found; (found = shmem_int_wait_until_some(arrived, (size_t)npes, indices, seen,
                                                          SHMEM_CMP_LT, 0));)
        while (found)
            seen[indices[--found]]++;
    for (int pe = 0; pe < npes; pe++)
        CHECK_EQ(seen[pe], 1);
    free(indices);
    free(seen);
    shmem_free(arrived);
}

static void a_lock_excludes_and_clearing_it_completes_puts(void)
{
    static long global_lock, counter;
    long *const locks[] = {&global_lock, shmem_calloc(1, sizeof(long))};
    for (int i = 0; i < 2; i++) {
        for (int round = 0; round < ROUNDS; round++) {
            if (round % 4 || shmem_test_lock(locks[i]))
                shmem_set_lock(locks[i]);
            shmem_long_p(&counter, shmem_long_g(&counter, npes - 1) + 1, npes - 1);
            shmem_clear_lock(locks[i]);
        }
        shmem_sync_all();
        CHECK_EQ(shmem_long_g(&counter, npes - 1), (i + 1) * ROUNDS * npes);
        shmem_sync_all();
    }
    shmem_free(locks[1]);
}

static void test_lock_does_not_wait_and_neighbouring_locks_are_apart(void)
{
    static long locks[2];
    if (me == 0)
        CHECK_EQ(shmem_test_lock(&locks[0]), 0);
    shmem_barrier_all();
    CHECK(me == 0 || shmem_test_lock(&locks[0]) == 1);
    shmem_set_lock(&locks[1]);
    shmem_clear_lock(&locks[1]);
    shmem_barrier_all();
    if (me == 0)
        shmem_clear_lock(&locks[0]);
}

/* Nothing shows that a PE has joined the queue, so each is given ample time to. */
static void a_lock_is_first_come_first_served(void)
{
    static long lock;
    static int called, served;
    const int waiters = npes - 1 < 3 ? npes - 1 : 3;
    if (me == 0) {
        shmem_set_lock(&lock);
        for (int pe = waiters; pe > 0; pe--) {
            shmem_int_atomic_set(&called, 1, pe);
            shmem_int_wait_until(&called, SHMEM_CMP_EQ, pe);
            nap(150);
        }
        shmem_clear_lock(&lock);
        shmem_set_lock(&lock);
        CHECK_EQ(shmem_int_atomic_fetch(&served, 0), waiters);
        shmem_clear_lock(&lock);
    } else if (me <= waiters) {
        shmem_int_wait_until(&called, SHMEM_CMP_EQ, 1);
        shmem_int_atomic_swap(&called, me, 0);
        shmem_set_lock(&lock);
        CHECK_EQ(shmem_int_atomic_fetch_inc(&served, 0), waiters - me);
        shmem_clear_lock(&lock);
    }
}

int main(int argc, char **argv)
{
    static const test_case_t cases[] = {
        CASE(fence_orders_a_put_before_a_put),
        CASE(fence_orders_puts_and_atomics_before_an_atomic),
        CASE(fence_covers_plain_stores),
        CASE(a_signal_covers_its_payload),
        CASE(quiet_makes_a_put_visible_to_a_third_pe),
        CASE(quiet_orders_a_store_before_a_later_get),
        CASE(signals_from_many_pes_add_up),
        CASE(operations_finish_while_the_target_only_polls_its_memory),
        CASE(a_put_arrives_though_its_sender_makes_no_further_call),
        CASE(empty_and_fully_masked_wait_sets_return_at_once),
        CASE(repeated_any_calls_reach_every_ready_index),
        CASE(waiting_for_some_meets_each_pe_once),
        CASE(a_lock_excludes_and_clearing_it_completes_puts),
        CASE(test_lock_does_not_wait_and_neighbouring_locks_are_apart),
        CASE(a_lock_is_first_come_first_served),
        {0},
    };
    shmem_init();
    return run_cases(cases, argc, argv);
}
