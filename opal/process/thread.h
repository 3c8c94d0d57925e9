/* The library's own threads; see also tsr_thread_start in <tessera/wait.h>. */
#ifndef OPAL_PROCESS_THREAD_H
#define OPAL_PROCESS_THREAD_H

#include <tessera/wait.h>

/* For a thread that the job can do without. Returns 0 or an error number. */
int tsr_thread_try(pthread_t *thread, const char *name, void *(*run)(void *), void *argument);

#endif
