/* A process exits with 0 when its last thread ends. The library's threads must not prevent that. */
#ifndef OPAL_PROCESS_LAST_THREAD_H
#define OPAL_PROCESS_LAST_THREAD_H

/* Has an effect in the main thread only, and costs nothing unless that calls pthread_exit. */
void tsr_exit_with_last_thread(void);

#endif
