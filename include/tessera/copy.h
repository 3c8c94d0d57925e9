/* Tessera SDK: copies of a program's data within this process. <tessera/job.h> includes this. */
#ifndef TESSERA_COPY_H
#define TESSERA_COPY_H

#include <tessera/base.h>

#define TSR_COPY_SHORT 2048
TSR_EXPORT void tsr_copy_long(void *dest, const void *source, size_t bytes);

/* memmove, for a program's data. Programs use one-element puts as flags. The C library may store
 * such a word twice, which would undo a reset by its reader, so those sizes get exactly one store.
 */
static inline void tsr_copy(void *dest, const void *source, size_t bytes)
{
    if (bytes == 8)
        __builtin_memmove(dest, source, 8);
    else if (bytes > TSR_COPY_SHORT)
        tsr_copy_long(dest, source, bytes);
    else if (bytes == 4)
        __builtin_memmove(dest, source, 4);
    else if (bytes == 2)
        __builtin_memmove(dest, source, 2);
    else if (bytes == 1)
        __builtin_memmove(dest, source, 1);
    else if (bytes)
        __builtin_memmove(dest, source, bytes);
}

/* Blocks of `block` bytes that begin every `dest_stride` and `source_stride` bytes. */
typedef struct tsr_strides {
    size_t block;
    size_t count;
    ptrdiff_t dest_stride;
    ptrdiff_t source_stride;
} tsr_strides_t;

/* A strided copy between two addresses of this process. */
TSR_EXPORT void tsr_copy_strided(void *dest, const void *source, const tsr_strides_t *strides);

#endif
