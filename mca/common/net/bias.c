#include "bias.h"

#include <linux/membarrier.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* Entries in a row that earn the bias. They keep threads that alternate from revoking each time. */
enum {
    STREAK = 16
};

static tsr_bias_seat_t no_seat; /* never an owner */
_Thread_local tsr_bias_seat_t *tsr_bias_seat = &no_seat;

static pthread_once_t once = PTHREAD_ONCE_INIT;
static bool can_revoke;
static pthread_key_t seat_key;
static pthread_mutex_t seats_lock = PTHREAD_MUTEX_INITIALIZER;
static tsr_bias_seat_t *free_seats;

/* The seat's next thread inherits its biases, and by the mutex sees all that this one did. */
static void vacate(void *argument)
{
    tsr_bias_seat_t *const seat = argument;
    tsr_bias_seat = &no_seat;
    pthread_mutex_lock(&seats_lock);
    seat->next_free = free_seats;
    free_seats = seat;
    pthread_mutex_unlock(&seats_lock);
}

static void prepare(void)
{
    can_revoke = syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0) == 0 &&
                 pthread_key_create(&seat_key, vacate) == 0;
}

void tsr_bias_init(tsr_bias_t *lock)
{
    pthread_once(&once, prepare);
    *lock = (tsr_bias_t){.by_mutex = false};
    pthread_mutex_init(&lock->mutex, NULL);
}

/* NULL if there is no memory for one. */
static tsr_bias_seat_t *own_seat(void)
{
    if (tsr_bias_seat != &no_seat)
        return tsr_bias_seat;
    pthread_mutex_lock(&seats_lock);
    tsr_bias_seat_t *seat = free_seats;
    if (seat)
        free_seats = seat->next_free;
    else if ((seat = aligned_alloc(alignof(tsr_bias_seat_t), sizeof *seat)))
        atomic_init(&seat->inside, NULL);
    pthread_mutex_unlock(&seats_lock);
    if (seat) {
        pthread_setspecific(seat_key, seat);
        tsr_bias_seat = seat;
    }
    return seat;
}

/* The acquire pairs with the releases in tsr_bias_leave and tsr_bias_enter. */
static bool is_inside(const tsr_bias_seat_t *seat, const tsr_bias_t *lock)
{
    return seat && atomic_load_explicit(&seat->inside, memory_order_acquire) == lock;
}

static bool has_passed(const struct timespec *deadline)
{
    struct timespec now;
    return deadline && clock_gettime(CLOCK_REALTIME, &now) == 0 &&
           (now.tv_sec == deadline->tv_sec ? now.tv_nsec >= deadline->tv_nsec
                                           : now.tv_sec > deadline->tv_sec);
}

/* With the mutex. Returns whether the owner is out by the deadline; if not, it stays the owner. */
static bool revoke_from(tsr_bias_t *lock, tsr_bias_seat_t *owner, const struct timespec *deadline)
{
    if (is_inside(owner, lock) && has_passed(deadline))
        return false;
    atomic_store(&lock->owner, NULL);
    syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0);
    for (; is_inside(owner, lock); sched_yield())
        if (has_passed(deadline)) {
            atomic_store(&lock->owner, owner);
            return false;
        }
    return true;
}

/* With the mutex, which it gives up if it fails. The deadline may be NULL. */
static bool take(tsr_bias_t *lock, bool visitor, const struct timespec *deadline)
{
    tsr_bias_seat_t *const seat = visitor || !can_revoke ? NULL : own_seat();
    tsr_bias_seat_t *const owner = atomic_load_explicit(&lock->owner, memory_order_relaxed);
    if (owner && owner != seat && !revoke_from(lock, owner, deadline)) {
        pthread_mutex_unlock(&lock->mutex);
        return false;
    }
    lock->by_mutex = true;
    if (!seat) /* a visit does not break a streak */
        return true;
    lock->streak = seat == lock->last ? lock->streak + 1 : 0;
    lock->last = seat;
    if (lock->streak >= STREAK)
        atomic_store(&lock->owner, seat);
    return true;
}

void tsr_bias_lock(tsr_bias_t *lock, bool visitor)
{
    pthread_mutex_lock(&lock->mutex);
    take(lock, visitor, NULL);
}

bool tsr_bias_timedlock(tsr_bias_t *lock, const struct timespec *deadline)
{
    return !(tsr_bias_seat != &no_seat && is_inside(tsr_bias_seat, lock)) &&
           pthread_mutex_timedlock(&lock->mutex, deadline) == 0 && take(lock, true, deadline);
}

bool tsr_bias_trylock(tsr_bias_t *lock)
{
    return pthread_mutex_trylock(&lock->mutex) == 0 && take(lock, false, &(struct timespec){0});
}
