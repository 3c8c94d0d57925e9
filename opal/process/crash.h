/* Reports a fatal signal, with a backtrace, before the process dies of it. */
#ifndef OPAL_PROCESS_CRASH_H
#define OPAL_PROCESS_CRASH_H

/* Takes the signals that have no handler yet. */
void tsr_crash_catch(void);

/* Reports are for the process that has called this, and not for its forked children. A stack
 * overflow is reported for the threads that have. */
void tsr_crash_adopt(void);

#endif
