/* Turns a wait for a PE that has finalized into an error. */
#ifndef OSHMEM_CORE_DIAGNOSIS_PEER_EXIT_H
#define OSHMEM_CORE_DIAGNOSIS_PEER_EXIT_H

#include <stdbool.h>
#include <tessera/wait.h>

void tsr_peer_exit_start(void);
void tsr_peer_exit_stop(void);

/* This thread begins the PE's last wait. */
void tsr_peer_exit_begin(const char *routine);

/* For a wait that has slept. Only one that is `idle` may send. */
void tsr_peer_exit_check(const tsr_wait_t *wait, bool idle);

/* Whether `pe` is known to be in its last wait. The first call asks it to say when it is. */
bool tsr_peer_exit_has_left(int pe);

#endif
