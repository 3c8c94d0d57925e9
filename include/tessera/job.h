/* Tessera SDK: the job, its symmetric memory, and one-sided access for components.
 * PE numbers here are the world's. */
#ifndef TESSERA_JOB_H
#define TESSERA_JOB_H

#include <tessera/base.h>
#include <tessera/copy.h>

typedef struct tsr_job {
    int pe;
    int npes;
    int local_count;      /* PEs on this node */
    const int *local_pes; /* ascending */
    bool threaded;        /* this PE runs at SHMEM_THREAD_MULTIPLE */

    /* Valid once the transports are attached. */
    int domain; /* the lowest PE whose heap is mapped here; equal within SHMEM_TEAM_SHARED */
    __extension__ union {
        bool oversubscribed; /* the node's PEs outnumber the processors that they may use */
        bool crowded;        /* another name for it */
    };

    /* Equal on all PEs, and false until the world has agreed on it: wherever a PE maps another's
     * heap, it also maps its static data. */
    bool statics_mapped;
} tsr_job_t;

TSR_EXPORT const tsr_job_t *tsr_job(void);

/* Names a place in symmetric memory in a way that means the same on every PE. Adding a byte count
 * moves within the segment. */
typedef uint64_t tsr_symm_t;

#define TSR_SYMM_OFFSET_BITS 48

static inline int tsr_symm_segment(tsr_symm_t place)
{
    return (int)(place >> TSR_SYMM_OFFSET_BITS);
}

static inline size_t tsr_symm_offset(tsr_symm_t place)
{
    return place & ((UINT64_C(1) << TSR_SYMM_OFFSET_BITS) - 1);
}

static inline tsr_symm_t tsr_symm_make(int segment, size_t offset)
{
    return (uint64_t)segment << TSR_SYMM_OFFSET_BITS | offset;
}

typedef enum tsr_access {
    TSR_READ,
    TSR_WRITE,
} tsr_access_t;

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
