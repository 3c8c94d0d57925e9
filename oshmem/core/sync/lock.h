/* Distributed locks. */
#ifndef OSHMEM_CORE_SYNC_LOCK_H
#define OSHMEM_CORE_SYNC_LOCK_H

/* Collective, once the world's team exists: settles which kind of lock the job uses. */
void tsr_locks_start(void);

void tsr_api_set_lock(const char *routine, long *lock);
int tsr_api_test_lock(const char *routine, long *lock);
void tsr_api_clear_lock(const char *routine, long *lock);

#endif
