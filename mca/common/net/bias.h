/* A lock that is biased to the one thread that keeps taking it. That thread enters and leaves with
 * plain loads and stores. Any other takes a mutex and revokes the bias, which costs it a system
 * call.
 *
 * The owner stores `inside` and loads `owner`; a revoker stores `owner` and loads `inside`. Each
 * needs a full fence in between, and the revoker's membarrier makes both, on every architecture.
 * So either the owner sees that it is one no more, or the revoker sees it inside and waits. */
#ifndef MCA_COMMON_NET_BIAS_H
#define MCA_COMMON_NET_BIAS_H

#include <pthread.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <tessera/base.h>

#pragma GCC visibility push(hidden)

/* A thread's. It outlives the thread, since a lock may still name it. */
typedef struct tsr_bias_seat {
    alignas(TSR_CACHE_LINE) _Atomic(const void *) inside;
    struct tsr_bias_seat *next_free;
} tsr_bias_seat_t;

typedef struct tsr_bias {
    _Atomic(tsr_bias_seat_t *) owner;
    bool by_mutex; /* how its holder came in */
    unsigned streak;
    const tsr_bias_seat_t *last;
    pthread_mutex_t mutex;
} tsr_bias_t;

extern _Thread_local tsr_bias_seat_t *tsr_bias_seat __attribute__((tls_model("initial-exec")));

void tsr_bias_init(tsr_bias_t *lock);

/* The way in for the owner. A thread holds one such lock at a time this way. */
static inline bool tsr_bias_enter(tsr_bias_t *lock)
{
    tsr_bias_seat_t *const seat = tsr_bias_seat;
    atomic_store_explicit(&seat->inside, lock, memory_order_relaxed);
    atomic_signal_fence(memory_order_seq_cst);
    if (TSR_LIKELY(atomic_load_explicit(&lock->owner, memory_order_acquire) == seat))
        return true;
    atomic_store_explicit(&seat->inside, NULL, memory_order_release);
    return false;
}

/* The way in for any thread. A visitor never becomes the owner. */
void tsr_bias_lock(tsr_bias_t *lock, bool visitor);
bool tsr_bias_trylock(tsr_bias_t *lock);

/* For a visitor that may be a signal handler, and have interrupted the holder. */
bool tsr_bias_timedlock(tsr_bias_t *lock, const struct timespec *deadline);

/* The way out after tsr_bias_enter. Pairs with the acquire of a revoker. */
static inline void tsr_bias_leave(void)
{
    atomic_store_explicit(&tsr_bias_seat->inside, NULL, memory_order_release);
}

static inline void tsr_bias_unlock(tsr_bias_t *lock)
{
    if (TSR_UNLIKELY(lock->by_mutex)) {
        lock->by_mutex = false;
        pthread_mutex_unlock(&lock->mutex);
    } else {
        tsr_bias_leave();
    }
}

static inline bool tsr_bias_is_owned(const tsr_bias_t *lock)
{
    return atomic_load(&lock->owner) != NULL;
}

#pragma GCC visibility pop

#endif
