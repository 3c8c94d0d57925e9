/* The library's own threads; see also tsr_thread_start in <tessera/wait.h>. */
#ifndef OPAL_PROCESS_THREAD_H
#define OPAL_PROCESS_THREAD_H

#include <sys/types.h>
#include <tessera/wait.h>

/* For a thread that the job can do without. Returns 0 or an error number. */
int tsr_thread_try(pthread_t *thread, const char *name, void *(*run)(void *), void *argument);

/* Runs what may block for ever in a thread of its own, and waits for it only so long. If there can
 * be no thread, the caller runs it. */
void tsr_thread_run_within(const char *name, void (*run)(void), int milliseconds);

/* What /proc says of a thread of this process; zeros if it is gone. */
typedef struct tsr_thread_status {
    bool is_ours;       /* surely started or adopted by the library */
    bool takes_signals; /* it does not block them all */
    bool has_ended;     /* the main thread, after pthread_exit */
    long threads;       /* of the process */
} tsr_thread_status_t;

tsr_thread_status_t tsr_thread_status(pid_t thread);

/* Reads /proc/self/task/THREAD/NAME, or gives an empty text. */
void tsr_thread_read(pid_t thread, const char *name, char *text, size_t room);

#endif
