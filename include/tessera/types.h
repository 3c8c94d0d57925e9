/* Tessera SDK: the types that the core, the frameworks and components share. It declares no
 * function of the library. PE numbers here are the world's. */
#ifndef TESSERA_TYPES_H
#define TESSERA_TYPES_H

#include <tessera/base.h>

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

enum {
    TSR_SEGMENT_HEAP,
    TSR_SEGMENT_WORK,   /* see tsr_work_alloc */
    TSR_SEGMENT_STATIC, /* the first of the executable's */
    TSR_SEGMENTS_MAX = 16
};

typedef struct tsr_segment {
    char *base;
    size_t size;
    char **mapped; /* by world PE: where its copy is mapped here, or NULL. `attach` fills it */
    int fd;        /* a file that holds the segment, or -1 if it cannot be shared */
    size_t offset; /* of `base` in that file */
    bool read_only;
} tsr_segment_t;

/* A team or an active set. Made by the library only; read-only. */
typedef struct tsr_group {
    int rank;
    int size;
    int start; /* world PE of rank 0 */
    int stride;
    const int *pes;                /* if not NULL, the world PE of each rank instead */
    bool shared;                   /* all members map each other's heap and work memory */
    struct tsr_scoll_chain *chain; /* the scoll framework's own */
} tsr_group_t;

static inline int tsr_group_pe(const tsr_group_t *group, int rank)
{
    return group->pes ? group->pes[rank] : group->start + rank * group->stride;
}

#endif
