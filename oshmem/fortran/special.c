/* The Fortran routines that are more than a C routine's arguments by reference. */
#include "oshmem/core/heap/heap.h"
#include "oshmem/fortran/entry.h"

/* The error codes of OpenSHMEM 1.4. */
enum {
    BAD_LENGTH = -1,
    NO_MEMORY = -2,
    NOT_ON_HEAP = -3,
    ALREADY_FREE = -4,
    INSIDE_BLOCK = -5,
};

static size_t bytes_of(int words)
{
    return (size_t)words * sizeof(uint32_t);
}

static int conclude(int code, int aborts)
{
    static const char *const reasons[] = {
        [-BAD_LENGTH] = "the length is not greater than 0",
        [-NO_MEMORY] = "the symmetric heap has no room for the block",
        [-NOT_ON_HEAP] = "the address is not on the symmetric heap",
        [-ALREADY_FREE] = "the block is already free",
        [-INSIDE_BLOCK] = "the address is not the beginning of a block",
    };
    if (code < 0 && aborts)
        tsr_fatal(tsr_binding->routine, "%s (error %d).\nWith abort = 0 the code is returned.",
                  reasons[-code], code);
    return code;
}

static int block_error(const void *address)
{
    static const int codes[] = {[TSR_HEAP_OUTSIDE] = NOT_ON_HEAP,
                                [TSR_HEAP_FREE] = ALREADY_FREE,
                                [TSR_HEAP_INSIDE] = INSIDE_BLOCK,
                                [TSR_HEAP_BLOCK] = 0};
    return codes[tsr_heap_classify(tsr_binding->routine, address)];
}

static int allocate(void *(*c_routine)(size_t), void **address, int words)
{
    if (words <= 0)
        return BAD_LENGTH;
    *address = c_routine(bytes_of(words));
    return *address ? 0 : NO_MEMORY;
}

static int resize(void *(*c_routine)(void *, size_t), void **address, int words)
{
    const int error = words <= 0 ? BAD_LENGTH : block_error(*address);
    if (error)
        return error;
    void *const block = c_routine(*address, bytes_of(words));
    if (!block)
        return NO_MEMORY;
    const bool moved = block != *address;
    *address = block;
    return moved;
}

static int deallocate(void (*c_routine)(void *), void *address)
{
    const int error = block_error(address);
    if (!error)
        c_routine(address);
    return error;
}

static void get_name(void (*c_routine)(char *), char *name, size_t length)
{
    char text[SHMEM_MAX_NAME_LEN];
    c_routine(text);
    memset(name, ' ', length);
    memcpy(name, text, strnlen(text, length));
}

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define ENTRIES(linkage, p)                                                                        \
    linkage void p##shpalloc_(void **address, const int *length, int *code, const int *aborts)     \
    {                                                                                              \
        TSR_BINDING("shpalloc", "shmem_malloc");                                                   \
        *code = conclude(allocate(p##shmem_malloc, address, *length), *aborts);                    \
    }                                                                                              \
    linkage void p##shpclmove_(void **address, const int *length, int *code, const int *aborts)    \
    {                                                                                              \
        TSR_BINDING("shpclmove", "shmem_realloc");                                                 \
        *code = conclude(resize(p##shmem_realloc, address, *length), *aborts);                     \
    }                                                                                              \
    linkage void p##shpdeallc_(void *const *address, int *code, const int *aborts)                 \
    {                                                                                              \
        TSR_BINDING("shpdeallc", "shmem_free");                                                    \
        *code = conclude(deallocate(p##shmem_free, *address), *aborts);                            \
    }                                                                                              \
    /* Older compilers pass the length in 32 bits, and newer ones in 64. */                        \
    linkage void p##shmem_info_get_name_(char *name, unsigned length)                              \
    {                                                                                              \
        get_name(p##shmem_info_get_name, name, length);                                            \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

/* The analyzer does not know that a cleanup function restores tsr_binding. */
ENTRIES(TSR_FORTRAN, )       /* NOLINT(clang-analyzer-core.StackAddressEscape) */
ENTRIES(TSR_FORTRAN_TWIN, p) /* NOLINT(clang-analyzer-core.StackAddressEscape) */
