/* Collects what each PE is doing, and prints it with like PEs grouped. */
#ifndef OSHRUN_STATUS_REPORT_H
#define OSHRUN_STATUS_REPORT_H

#include <stdbool.h>
#include <sys/types.h>

void census_begin(int pes);
bool census_is_open(void);

/* Asks the thread that reports for a PE. Its answer comes as a notice. */
void census_ask(int pe, pid_t process, pid_t thread);

/* The first text for a PE counts. */
void census_enter(int pe, const char *text);

bool census_is_complete(void);

/* Prints, and closes the census. */
void census_end(void);

#endif
