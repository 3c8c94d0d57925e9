/* What the library shows to the inline routines of <shmem.h>. Include that, not this file.
 *
 * Programs have these layouts compiled in, so they never change. A library that needs others
 * exports a tsr_view_2, and may leave this one all zeros: old programs then call it, as they do
 * before shmem_init. The members have a prefix, to be safe from a program's macros. */
#ifndef TESSERA_API_VIEW_H
#define TESSERA_API_VIEW_H

#include <stddef.h>
#include <stdint.h>

/* Higher PEs are left to the library. A table of fixed size saves each operation two loads, and
 * takes memory only where PEs are mapped: the view is too small to be given a huge page. */
#define TSR_VIEW_PES 0x1a000

typedef struct tsr_view_segment {
    uintptr_t tsr_base;             /* of this PE's copy */
    size_t tsr_limit;               /* any scalar that begins below this offset is inside */
    char *tsr_mapped[TSR_VIEW_PES]; /* by world PE: where its copy is mapped here, or NULL */
} tsr_view_segment_t;

/* Written only while the library starts and stops. Zeros send every operation to the library. */
typedef struct tsr_view {
    const unsigned *tsr_pending; /* to 0 while a processor's fence completes the default context */
    size_t tsr_atomics;          /* whether the job's atomics are the processor's */
    tsr_view_segment_t tsr_heap;
    tsr_view_segment_t tsr_data;
} tsr_view_t;

/* The start of every context. Its PE p, if below the size, is the world's start + p * stride. */
typedef struct tsr_view_context {
    unsigned tsr_size;
    int tsr_start;
    int tsr_stride;
} tsr_view_context_t;

#ifdef __cplusplus
extern "C" {
#endif
/* A pointer, since the linker may copy what a library exports into the program's own data. */
extern const tsr_view_t *const tsr_view_1 __attribute__((__visibility__("default")));
#ifdef __cplusplus
}
#endif

#endif
