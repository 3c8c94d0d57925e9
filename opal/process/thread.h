/* The library's own threads; see also tsr_thread_start in <tessera/wait.h>. */
#ifndef OPAL_PROCESS_THREAD_H
#define OPAL_PROCESS_THREAD_H

#include <tessera/wait.h>

/* For a thread that the job can do without. Returns 0 or an error number. */
int tsr_thread_try(pthread_t *thread, const char *name, void *(*run)(void *), void *argument);

/* Runs what may block for ever in a thread of its own, and waits for it only so long. If there can
 * be no thread, the caller runs it. */
void tsr_thread_run_within(const char *name, void (*run)(void), int milliseconds);

#endif
