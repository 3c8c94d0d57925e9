/* Keeps a process's buffered output when its job is ended around it. */
#ifndef OPAL_PROCESS_TERMINATE_H
#define OPAL_PROCESS_TERMINATE_H

/* From now on SIGTERM, which launchers send first, flushes stdio before it kills. Does nothing if
 * the program handles or ignores that signal. */
void tsr_flush_on_terminate(void);

/* Flushes stdio, or gives up on a stream that is locked or blocked for so long. */
void tsr_flush_within(int milliseconds);

#endif
