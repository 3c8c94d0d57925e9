/* A process cannot clean up after its own SIGKILL, so oshrun is two. The one that the user started
 * is the guard: it passes signals on and waits. Its child, the runner, runs the job. Whichever
 * outlives the other kills all that the job started. */
#ifndef OSHRUN_GUARD_H
#define OSHRUN_GUARD_H

#include <stdbool.h>
#include <sys/types.h>

/* Returns in the runner only, with a signalfd for SIGCHLD and the signals that the guard passes
 * on. The guard's death arrives there as a SIGTERM. */
int guard_split(void);

bool guard_is_gone(void);

/* Once nothing is left to clean up: from now on the runner just dies with the guard. */
void guard_release(void);

/* In a new PE: restores the signals and process group that oshrun was started with, and ties the
 * PE's life to the runner's. */
void guard_enter_pe(void);

#endif
