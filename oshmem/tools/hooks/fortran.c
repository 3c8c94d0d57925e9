/* gfortran's output statements, whose library reads their items. This has a file of its own, so
 * that only Fortran programs link it. */
#include "oshmem/tools/hooks/accesses.h"

/* An array's descriptor, since gfortran 8. */
typedef struct array {
    const char *base;
    size_t offset, element_bytes;
    int version;
    signed char rank, type;
    short attribute;
    ptrdiff_t span;
    struct {
        ptrdiff_t stride, lower, upper;
    } dimensions[];
} array_t;

static void note_array(const array_t *array, int rank, const char *start, void *site)
{
    if (rank-- == 0) {
        note_range(start, array->element_bytes, false, site);
        return;
    }
    const ptrdiff_t step = array->dimensions[rank].stride * (ptrdiff_t)array->element_bytes;
    for (ptrdiff_t i = 0; i <= array->dimensions[rank].upper - array->dimensions[rank].lower; i++)
        note_array(array, rank, start + i * step, site);
}

#define ITEM(name, size_type, parts)                                                               \
    TSR_WRAP(void, _gfortran_transfer_##name##_write, void *unit, void *item, size_type size)      \
    {                                                                                              \
        note_range(item, (size_t)size *(parts), false, SITE);                                      \
        __real__gfortran_transfer_##name##_write(unit, item, size);                                \
    }
ITEM(integer, int, 1)
ITEM(logical, int, 1)
ITEM(real, int, 1)
ITEM(complex, int, 2)
ITEM(character, size_t, 1)

TSR_WRAP(void, _gfortran_transfer_array_write, void *unit, array_t *array, int kind, size_t length)
{
    if (tsr_hook_view.filter && array->base)
        note_array(array, array->rank, array->base, SITE);
    __real__gfortran_transfer_array_write(unit, array, kind, length);
}
