/* The library's lock, on the memories of sm_library.h. */
#ifndef TEST_UNIT_SM_LOCK_H
#define TEST_UNIT_SM_LOCK_H

/* The library has one state for a process, so it must be told of each change of coroutine. */
void lock_run_as(int rank);

/* Collective. */
void lock_start(void);

void lock_set(long *lock);
void lock_clear(long *lock);

#endif
