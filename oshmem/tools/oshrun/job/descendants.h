/* Reaches every process below this one. The caller is a subreaper, so none escapes by changing
 * its process group or session, or by outliving its parent. */
#ifndef OSHRUN_DESCENDANTS_H
#define OSHRUN_DESCENDANTS_H

#include <stdbool.h>
#include <sys/types.h>

/* Signals all but those that `is_spared` (or NULL) picks, and those below them. Returns false,
 * having done nothing, if /proc does not show this process's namespace. */
bool descendants_signal(int signal_number, bool (*is_spared)(pid_t));

/* Kills and reaps them all. Gives up after a second on those that cannot be killed. */
void descendants_kill(void);

#endif
