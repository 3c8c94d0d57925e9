/* Tessera SDK: the memheap framework, symmetric allocators. One serves the job.
 *
 * An allocator deals in offsets and never touches the heap or communicates. The same calls must
 * give the same offsets on every PE. The library makes one call at a time. */
#ifndef TESSERA_MEMHEAP_H
#define TESSERA_MEMHEAP_H

#include <tessera/component.h>

#define TSR_MEMHEAP_VERSION 1
#define TSR_MEMHEAP_COMPONENT(functions)                                                           \
    TSR_COMPONENT_HEADER("memheap", TSR_MEMHEAP_VERSION, functions)

/* Every block starts on a multiple of this, so that two blocks never share a cache line. */
#define TSR_MEMHEAP_GRAIN 64

typedef struct tsr_memheap {
    /* The heap that it takes to hold one block of `bytes`. Optional: `bytes` itself. */
    size_t (*capacity_for)(size_t bytes);

    /* Manages [0, capacity), a multiple of the grain below 2^48. Its own memory must depend on the
     * number of blocks, not on the capacity. */
    void *(*create)(size_t capacity);
    void (*destroy)(void *heap);

    /* 0 < bytes <= capacity, and `alignment` is a power of two from the grain to 2^30. */
    bool (*alloc)(void *heap, size_t bytes, size_t alignment, size_t *offset);

    /* The usable size of the live block that starts at `offset`, or 0 if none does. */
    size_t (*size_of)(void *heap, size_t offset);

    /* Resizes a live block where it is, or returns false and changes nothing. */
    bool (*resize)(void *heap, size_t offset, size_t bytes);

    /* Frees a live block. */
    void (*free)(void *heap, size_t offset);
} tsr_memheap_t;

#endif
