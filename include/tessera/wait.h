/* Tessera SDK: the one way to wait.
 *
 *     for (tsr_wait_t wait = {0}; atomic_load_explicit(flag, memory_order_acquire) < turn;)
 *         tsr_wait_step(&wait);
 *
 * A step drives the transports, and spins, yields or sleeps according to how long the wait has
 * lasted and how oversubscribed the node is. Sleeps are always timed, so a missing wake-up costs
 * time and never hangs. */
#ifndef TESSERA_WAIT_H
#define TESSERA_WAIT_H

#include <pthread.h>
#include <tessera/base.h>

/* The library's own; start from zeros. */
typedef struct tsr_wait {
    uint32_t steps;
    uint32_t ticket;
    uint64_t since;
    uint64_t state[2];
} tsr_wait_t;

TSR_EXPORT void tsr_wait_step(tsr_wait_t *wait);

/* The same step, for a caller that holds no lock and is in the middle of no transfer. It may run
 * the program's active-message handlers, which then need not wait for a thread to wake. */
TSR_EXPORT void tsr_wait_idle(tsr_wait_t *wait);

/* Makes every wait of this PE call `progress`, for a component whose library moves only when it is
 * called. Any thread may run it, at the same time as others. It must not wait or use Tessera's
 * communication. Add it while the library starts, and remove it in the component's `close`.
 * There is room for 8. */
TSR_EXPORT void tsr_wait_add_progress(void (*progress)(void));
TSR_EXPORT void tsr_wait_remove_progress(void (*progress)(void));

/* Whether the wait has been too short, and the processor too calm, to be worth timing. */
static inline bool tsr_wait_was_brief(const tsr_wait_t *wait)
{
    return wait->since == 0;
}

/* Call after storing what world PE `pe` (possibly this one) may be waiting for. It costs one load
 * unless that PE sleeps, and does nothing if the PE's memory is not mapped here. */
TSR_EXPORT void tsr_wake(int pe);

/* Starts a thread that takes none of the program's signals. Failure is fatal. */
TSR_EXPORT pthread_t tsr_thread_start(const char *name, void *(*run)(void *), void *argument);

/* Calls `run`, in which another library may start threads. Like those of tsr_thread_start, they
 * take none of the program's signals, have room for its thread-local data, and do not keep the
 * process alive when the program's own have ended. */
TSR_EXPORT void tsr_threads_adopt(void (*run)(void *), void *argument);

#endif
