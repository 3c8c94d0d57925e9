/* The symmetric heap: the allocator's checks and barriers. Offsets come from a memheap component.
 */
#ifndef OSHMEM_CORE_HEAP_HEAP_H
#define OSHMEM_CORE_HEAP_HEAP_H

#include <stddef.h>

/* `capacity` is equal on all PEs. */
void tsr_heap_start(size_t capacity);
void tsr_heap_stop(void);

typedef enum tsr_heap_address {
    TSR_HEAP_OUTSIDE,
    TSR_HEAP_FREE,
    TSR_HEAP_INSIDE, /* a live block, past its first byte */
    TSR_HEAP_BLOCK,
} tsr_heap_address_t;

/* Unless the address is a block's, this searches the heap below it. */
tsr_heap_address_t tsr_heap_classify(const char *routine, const void *address);

void *tsr_api_malloc(const char *routine, size_t size);
void *tsr_api_calloc(const char *routine, size_t count, size_t size);
void *tsr_api_align(const char *routine, size_t alignment, size_t size);
void *tsr_api_realloc(const char *routine, void *block, size_t size);
void tsr_api_free(const char *routine, void *block);

/* The same with no barrier. */
void *tsr_api_malloc_nb(const char *routine, size_t size);
void tsr_api_free_nb(const char *routine, void *block);

#endif
