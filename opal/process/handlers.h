/* Notices when the program gets a signal handler that can make a waiting system call fail with
 * EINTR. Faults are left out, which no waiting thread commits, and so are the signals on which a
 * launcher ends the job. */
#ifndef OPAL_PROCESS_HANDLERS_H
#define OPAL_PROCESS_HANDLERS_H

/* From now on, `notify` runs before each such handler is installed: in any thread, and possibly in
 * another handler. It runs at once if there is one already. */
void tsr_handlers_watch(void (*notify)(void));

#endif
