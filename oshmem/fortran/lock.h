/* Locks in Fortran's default INTEGER, which is half as wide as C's lock. For the generated
 * routines.
 */
#ifndef OSHMEM_FORTRAN_LOCK_H
#define OSHMEM_FORTRAN_LOCK_H

void tsr_api_set_lock32(const char *routine, void *lock);
int tsr_api_test_lock32(const char *routine, void *lock);
void tsr_api_clear_lock32(const char *routine, void *lock);

#endif
