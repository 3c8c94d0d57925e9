/* The core's side of <tessera/wait.h>. */
#ifndef OPAL_WAIT_H
#define OPAL_WAIT_H

#include <tessera/wait.h>

typedef struct tsr_wait_setup {
    int self;
    char *const *bells;             /* by PE: a zeroed, shared cache line, or NULL */
    int sharers;                    /* processes for each processor, rounded up */
    bool (*progress)(bool resting); /* returns whether anything happened */
    void (*rest)(void);             /* once, when a wait begins to sleep */
    void (*stalled)(void);          /* after sleeping: a chance to see that the wait cannot end */
} tsr_wait_setup_t;

/* While no other thread of the library runs. */
void tsr_wait_setup(const tsr_wait_setup_t *setup);

/* Corrects `sharers`. Other threads may call tsr_wake meanwhile. */
void tsr_wait_set_sharers(int sharers);

/* Work for a thread that is idle: `begin` comes before it drives the transports, and `finish`
 * after. That returns whether it did anything. */
typedef struct tsr_wait_errand {
    void (*begin)(void);
    bool (*finish)(void);
} tsr_wait_errand_t;

/* A constant, or NULL. */
void tsr_wait_set_errand(const tsr_wait_errand_t *errand);

/* For a test that failed: programs call those in loops, so it drives progress and lets others run.
 * The caller is idle, as for tsr_wait_idle. */
void tsr_wait_poll(void);

#endif
