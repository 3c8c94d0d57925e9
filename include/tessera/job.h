/* Tessera SDK: the job, its symmetric memory, and one-sided access for components.
 * PE numbers here are the world's. */
#ifndef TESSERA_JOB_H
#define TESSERA_JOB_H

#include <tessera/copy.h>
#include <tessera/types.h>

TSR_EXPORT const tsr_job_t *tsr_job(void);

/* Whether [address, address + bytes) is symmetric, and if so where. */
TSR_EXPORT bool tsr_symm_find(const void *address, size_t bytes, tsr_symm_t *place);

/* The same, but anything else ends the job with a message that names `routine` and `argument`. */
TSR_EXPORT tsr_symm_t tsr_symm_check(const char *routine, const char *argument, const void *address,
                                     size_t bytes, tsr_access_t access);

/* Where `pe`'s copy is mapped in this process, or NULL. This PE's own always is. */
TSR_EXPORT void *tsr_symm_ptr(tsr_symm_t place, int pe);

/* Zeroed, page-aligned symmetric memory for a component's flags and buffers, or NULL when none is
 * left. Not collective: tell the peers its tsr_symm_t. It is mapped wherever the heap is. */
TSR_EXPORT void *tsr_work_alloc(size_t bytes);
TSR_EXPORT void tsr_work_free(void *memory, size_t bytes);

/* Blocking transfers on the default context, by whichever route reaches `pe`. */
TSR_EXPORT void tsr_put(tsr_symm_t dest, const void *source, size_t bytes, int pe);
TSR_EXPORT void tsr_get(void *dest, tsr_symm_t source, size_t bytes, int pe);
TSR_EXPORT void tsr_quiet(void);

#endif
