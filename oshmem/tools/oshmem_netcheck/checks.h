/* The checks, which main.c lists. All PEs call each one together, and it leaves the heap empty. */
#ifndef OSHMEM_NETCHECK_CHECKS_H
#define OSHMEM_NETCHECK_CHECKS_H

/* transfers.c */
void check_scalars(void);
void check_put(void);
void check_get(void);
void check_nbi(void);
void check_strided(void);

/* atomics.c */
void check_atomics(void);
void check_contention(void);
void check_locks(void);

/* groups.c */
void check_collectives(void);
void check_contexts(void);
void check_threads(void);

/* ordering.c */
void check_signals(void);
void check_fence(void);
void check_quiet(void);

/* progress.c */
void check_progress(void);
void check_flood(void);

/* memory.c */
void check_pinning(void);
void check_free(void);
void check_shrink(void);
void check_move(void);
void check_calloc(void);
void check_neighbours(void);
void check_release(void);

/* buffers.c */
void check_readonly(void);
void check_buffers(void);
void check_remap(void);
void check_fork(void);

#endif
