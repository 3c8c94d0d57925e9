/* Backtraces: of the code that a signal interrupted, and of the program's other threads. */
#ifndef OPAL_PROCESS_STACKS_H
#define OPAL_PROCESS_STACKS_H

#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

/* Ignored by default, so one that comes late or astray does no harm. */
#define TSR_PROBE_SIGNAL SIGURG

typedef struct tsr_stack {
    size_t depth;
    void *frames[64]; /* innermost first, as tsr_symbols_name takes them */
} tsr_stack_t;

/* For a signal handler, which passes its own return address. */
void tsr_stack_interrupted(tsr_stack_t *stack, const void *handler_return);

/* Whether a frame is in the system's libraries, or in Tessera, its components or its tools. */
bool tsr_frame_is_system(const void *frame);
bool tsr_frame_is_ours(const void *frame);

/* Counts the program's threads, and lists the first `room`. A thread that blocks all signals is
 * taken for a library's, unless it is the main one. */
size_t tsr_stacks_threads(pid_t *threads, size_t room);

/* Takes another thread's stack, and has it run `also` in the same signal handler. Returns false if
 * the thread does not respond. One thread only may call this. */
bool tsr_stack_of(pid_t thread, tsr_stack_t *stack, void (*also)(void));

#endif
