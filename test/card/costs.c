/* Usage: costs single|multiple CASE...
 * What operations cost on a device, counted by the test card. PE 0 of three acts. */
#include "../api/cases.h"
#include "card.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    ATTEMPTS = 200 /* the progress thread's own work may fall into any one of them */
};

static card_panel_t *panel;
static _Thread_local size_t locks_and_allocations;

/* A sanitizer defines these itself. */
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
void *__libc_malloc(size_t size);               // NOLINT: the C library's names
void *__libc_calloc(size_t nmemb, size_t size); // NOLINT

void *malloc(size_t size)
{
    locks_and_allocations++;
    return __libc_malloc(size);
}

void *calloc(size_t nmemb, size_t size)
{
    locks_and_allocations++;
    return __libc_calloc(nmemb, size);
}

int pthread_mutex_lock(pthread_mutex_t *mutex)
{
    static int (*_Atomic real)(pthread_mutex_t *);
    if (!real)
        real = (int (*)(pthread_mutex_t *))dlsym(RTLD_NEXT, "pthread_mutex_lock");
    locks_and_allocations++;
    return real(mutex);
}
#endif

static size_t operations(void)
{
    return panel->puts + panel->gets + panel->atomics + panel->messages + panel->flushes;
}

static size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

static void strides_are_packed(void)
{
    enum {
        COUNT = 4096
    };
    static int out[2 * COUNT], back[2 * COUNT];
    int *const remote = shmem_calloc((size_t)3 * COUNT, sizeof *remote);
    size_t puts = SIZE_MAX, gets = SIZE_MAX;
    for (int attempt = 0; attempt < 5 && me == 0; attempt++) {
        for (int i = 0; i < 2 * COUNT; i++)
            out[i] = i % 2 ? 0 : i + attempt;
        const size_t start = operations();
        shmem_int_iput(remote, out, 3, 2, COUNT, 1);
        shmem_quiet();
        const size_t middle = operations();
        shmem_int_iget(back, remote, 2, 3, COUNT, 1);
        puts = least(puts, middle - start);
        gets = least(gets, operations() - middle);
        CHECK(memcmp(out, back, sizeof out) == 0);
    }
    CHECK(me != 0 || (puts <= 4 && gets <= 4));
    shmem_free(remote);
}

static void poll_memory(const uint64_t *word, uint64_t value)
{
    while (__atomic_load_n(word, __ATOMIC_ACQUIRE) != value)
        nap(1);
}

/* In the second round nothing leaves PE 0 until `send` has returned. From then on neither PE calls
 * the library. */
static void without_waiting(void (*send)(char *, const char *, size_t, uint64_t *, uint64_t))
{
    static const size_t sizes[] = {8, 1000, 100000};
    static char source[100000];
    char *const data = shmem_malloc(sizeof source);
    uint64_t *const flag = shmem_calloc(1, sizeof *flag);
    static uint64_t seen;
    for (uint64_t round = 1; round <= 2 * COUNT_OF(sizes); round++) {
        const size_t bytes = sizes[(round - 1) / 2];
        seen = 0;
        memset(source, (int)round, bytes);
        shmem_barrier_all();
        if (me == 0) {
            panel->frozen = round % 2 == 0;
            send(data, source, bytes, flag, round);
            panel->frozen = false;
            poll_memory(&seen, round);
        } else if (me == 1) {
            poll_memory(flag, round);
            CHECK(memcmp(data, source, bytes) == 0);
            shmem_uint64_p(&seen, round, 0);
        }
        shmem_barrier_all();
    }
    shmem_free(flag);
    shmem_free(data);
}

static void send_with_signal(char *dest, const char *source, size_t bytes, uint64_t *flag,
                             uint64_t value)
{
    shmem_putmem_signal_nbi(dest, source, bytes, flag, value, SHMEM_SIGNAL_SET, 1);
}

static void send_with_fence(char *dest, const char *source, size_t bytes, uint64_t *flag,
                            uint64_t value)
{
    shmem_putmem_nbi(dest, source, bytes, 1);
    shmem_fence();
    shmem_uint64_p(flag, value, 1);
}

static void signal_does_not_wait(void)
{
    without_waiting(send_with_signal);
}

static void ordered_fence_does_not_wait(void)
{
    without_waiting(send_with_fence);
}

static void pe_quiet_flushes_one_peer(void)
{
    static long word;
    if (me != 0)
        return;
    const int one = 1;
    const size_t before = panel->flushes;
    shmem_long_p(&word, 1, 1);
    shmem_long_p(&word, 2, 2);
    shmem_pe_quiet(&one, 1);
    CHECK_EQ(panel->flushes - before, 1);
    shmem_quiet();
    CHECK_EQ(panel->flushes - before, 2);
    shmem_quiet();
    CHECK_EQ(panel->flushes - before, 2);
}

static size_t least_locks_and_allocations(shmem_ctx_t ctx, long *words)
{
    size_t fewest = SIZE_MAX;
    for (int attempt = 0; attempt < ATTEMPTS && fewest > 0; attempt++) {
        long value = -1;
        for (int i = 0; i < 24; i++)
            shmem_ctx_long_p(ctx, &words[0], i, 1);
        const size_t before = locks_and_allocations;
        shmem_ctx_long_p(ctx, &words[1], 1, 1);
        shmem_ctx_putmem(ctx, &words[2], &(long[]){2, 3}, 2 * sizeof *words, 1);
        shmem_ctx_long_get_nbi(ctx, &value, &words[4], 1, 1);
        shmem_ctx_long_atomic_add(ctx, &words[5], 1, 1);
        fewest = least(fewest, locks_and_allocations - before);
        shmem_ctx_quiet(ctx);
        CHECK_EQ(value, 0);
    }
    return fewest;
}

static void small_operations_take_no_lock(void)
{
    static const long options[] = {SHMEM_CTX_PRIVATE, SHMEM_CTX_SERIALIZED, 0};
    long *const words = shmem_calloc(6, sizeof *words);
    for (size_t i = 0; i < COUNT_OF(options) && me == 0; i++) {
        shmem_ctx_t ctx;
        CHECK_EQ(shmem_ctx_create(options[i], &ctx), 0);
        CHECK_EQ(least_locks_and_allocations(ctx, words), 0);
        shmem_ctx_destroy(ctx);
    }
    if (me == 0)
        CHECK_EQ(least_locks_and_allocations(SHMEM_CTX_DEFAULT, words), 0);
    shmem_free(words);
}

int main(int argc, char **argv)
{
    static const test_case_t cases[] = {CASE(strides_are_packed),
                                        CASE(signal_does_not_wait),
                                        CASE(ordered_fence_does_not_wait),
                                        CASE(pe_quiet_flushes_one_peer),
                                        CASE(small_operations_take_no_lock),
                                        {0}};
    int provided;
    CHECK(argc > 1);
    shmem_init_thread(strcmp(argv[1], "single") ? SHMEM_THREAD_MULTIPLE : SHMEM_THREAD_SINGLE,
                      &provided);
    panel = card_symbol("card_panel");
    CHECK(panel);
    return run_cases(cases, argc - 1, argv + 1);
}
