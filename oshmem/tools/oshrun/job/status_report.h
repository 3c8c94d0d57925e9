/* Collects what each PE is doing, and prints it with like PEs grouped. */
#ifndef OSHRUN_STATUS_REPORT_H
#define OSHRUN_STATUS_REPORT_H

#include <stdbool.h>
#include <sys/types.h>

void status_report_begin(int pes);
bool status_report_is_open(void);

/* Asks the thread that reports for a PE. Its answer comes as a notice. */
void status_report_ask(int pe, pid_t process, pid_t thread);

/* The first text for a PE counts. */
void status_report_enter(int pe, const char *text);

bool status_report_is_complete(void);

/* Prints, and closes the report. */
void status_report_end(void);

#endif
