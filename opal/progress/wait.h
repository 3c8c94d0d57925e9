/* The core's side of <tessera/wait.h>. */
#ifndef OPAL_PROGRESS_WAIT_H
#define OPAL_PROGRESS_WAIT_H

#include <tessera/wait.h>

typedef struct tsr_wait_setup {
    int self;
    char *const *bells;             /* by PE: a zeroed, shared cache line, or NULL */
    int sharers;                    /* processes for each processor, rounded up */
    bool (*progress)(bool resting); /* returns whether anything happened */
    void (*rest)(void);             /* once, when a wait begins to sleep */
    /* After sleeping: a chance to see that the wait cannot end. From tsr_wait_idle it comes a
     * second time, with `idle`. */
    void (*stalled)(const tsr_wait_t *wait, bool idle);
} tsr_wait_setup_t;

/* While no other thread of the library runs. */
void tsr_wait_setup(const tsr_wait_setup_t *setup);

/* Corrects `sharers`. Other threads may call tsr_wake meanwhile. */
void tsr_wait_set_sharers(int sharers);

typedef void tsr_wait_step_t(tsr_wait_t *wait);

/* Takes an idle thread's step, and then does work that it has brought. Returns whether any had. */
typedef bool tsr_idle_callback_t(tsr_wait_step_t *step, tsr_wait_t *wait);

/* NULL removes it. */
void tsr_wait_set_idle_callback(tsr_idle_callback_t *callback);

bool tsr_wait_has_idle_callback(void);

/* Nanoseconds, after which it is worth asking whether a wait can end. */
#define TSR_WAIT_LONG 200000000

/* Whether a wait sleeps and has lasted so long. */
bool tsr_wait_is_long(const tsr_wait_t *wait);

/* For a test that failed: programs call those in loops, so it drives progress and lets others run.
 * The caller is idle, as for tsr_wait_idle. */
void tsr_wait_poll(void);

#endif
