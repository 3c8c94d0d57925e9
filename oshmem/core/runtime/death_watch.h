/* Notices that a PE of this node has died, for launchers that let the others wait for ever. The
 * network engine sees to other nodes. One thread makes all three calls. */
#ifndef OSHMEM_CORE_RUNTIME_DEATH_WATCH_H
#define OSHMEM_CORE_RUNTIME_DEATH_WATCH_H

void tsr_death_watch_start(void);
void tsr_death_watch_stop(void);

/* The PE that this one watches, if it has ended between its start and its stop; else -1. */
int tsr_death_watch_check(void);

#endif
