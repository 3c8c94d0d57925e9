/* Long copies, and strided ones with a loop of loads and stores for each common block size. */
#include <string.h>
#include <tessera/copy.h>

/* The C library copies long blocks with `rep movsb`, which on AMD's Zen 3 runs at a fifteenth of
 * its speed if dest lies a few bytes further into its page than source. Symmetric arrays that
 * differ by a halo do. Short pieces take the library's vector loop instead. */
void tsr_copy_long(void *dest, const void *source, size_t bytes)
{
    const size_t ahead = (uintptr_t)dest - (uintptr_t)source;
    if (TSR_LIKELY((ahead - 1) % 4096 >= 31) || ahead < bytes) {
        memmove(dest, source, bytes);
        return;
    }
    for (size_t at = 0; at < bytes; at += TSR_COPY_SHORT)
        memmove((char *)dest + at, (const char *)source + at, tsr_min(bytes - at, TSR_COPY_SHORT));
}

static inline __attribute__((always_inline)) void
copy_blocks(char *dest, const char *source, const tsr_strides_t *strides, size_t block)
{
    const ptrdiff_t to = strides->dest_stride;
    const ptrdiff_t from = strides->source_stride;
    const ptrdiff_t count = (ptrdiff_t)strides->count;
#pragma GCC unroll 8
    for (ptrdiff_t i = 0; i < count; i++)
        memmove(dest + i * to, source + i * from, block);
}

void tsr_copy_strided(void *dest, const void *source, const tsr_strides_t *strides)
{
    const size_t block = strides->block;
    if (strides->count == 1 ||
        (strides->dest_stride == (ptrdiff_t)block && strides->source_stride == (ptrdiff_t)block)) {
        tsr_copy(dest, source, block * strides->count);
        return;
    }
    switch (block) {
    case 1:
        copy_blocks(dest, source, strides, 1);
        break;
    case 2:
        copy_blocks(dest, source, strides, 2);
        break;
    case 4:
        copy_blocks(dest, source, strides, 4);
        break;
    case 8:
        copy_blocks(dest, source, strides, 8);
        break;
    case 16:
        copy_blocks(dest, source, strides, 16);
        break;
    default:
        copy_blocks(dest, source, strides, block);
    }
}
