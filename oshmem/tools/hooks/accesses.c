/* Loads, stores and copies, as -fsanitize=thread reports them. */
#include "oshmem/tools/hooks/accesses.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>

tsr_hook_view_t tsr_hook_view;

/* Each object file's constructor calls this. */
TSR_HOOK(void, init, void)
{
    static bool asked;
    if (asked)
        return;
    asked = true;
    const int error = errno;
    const tsr_hook_view_t *(*const attach)(void) =
        (const tsr_hook_view_t *(*)(void))dlsym(RTLD_DEFAULT, "tsr_hook_attach_2");
    if (attach)
        tsr_hook_view = *attach();
    else
        dlerror();
    errno = error;
}

#define ACCESS(name, bytes, stores)                                                                \
    TSR_HOOK(void, name##bytes, const void *address)                                               \
    {                                                                                              \
        note(address, bytes, stores, SITE);                                                        \
    }
#define ACCESSES(bytes)                                                                            \
    ACCESS(read, bytes, false)                                                                     \
    ACCESS(write, bytes, true)                                                                     \
    ACCESS(unaligned_read, bytes, false)                                                           \
    ACCESS(unaligned_write, bytes, true)

ACCESSES(1)
ACCESSES(2)
ACCESSES(4)
ACCESSES(8)
ACCESSES(16)

TSR_HOOK(void, read_range, const void *address, size_t bytes)
{
    note_range(address, bytes, false, SITE);
}

TSR_HOOK(void, write_range, const void *address, size_t bytes)
{
    note_range(address, bytes, true, SITE);
}

TSR_HOOK(void, vptr_read, const void *address)
{
    note(address, sizeof address, false, SITE);
}

TSR_HOOK(void, vptr_update, const void *address, const void *value)
{
    note(address, sizeof value, true, SITE);
}

#define UNUSED(name)                                                                               \
    TSR_HOOK(void, name, void)                                                                     \
    {                                                                                              \
    }
UNUSED(func_entry)
UNUSED(func_exit)
UNUSED(ignore_thread_begin)
UNUSED(ignore_thread_end)

/* clang 15 and later call the hooks of these names. */
#define COPY(name)                                                                                 \
    TSR_WRAP(void *, name, void *dest, const void *source, size_t bytes)                           \
    {                                                                                              \
        note_range(source, bytes, false, SITE);                                                    \
        note_range(dest, bytes, true, SITE);                                                       \
        return __real_##name(dest, source, bytes);                                                 \
    }                                                                                              \
    extern __typeof__(__wrap_##name) __tsan_##name __attribute__((alias("__wrap_" #name)));

COPY(memcpy)
COPY(memmove)

TSR_WRAP(void *, memset, void *dest, int value, size_t bytes)
{
    note_range(dest, bytes, true, SITE);
    return __real_memset(dest, value, bytes);
}
extern __typeof__(__wrap_memset) __tsan_memset __attribute__((alias("__wrap_memset")));

TSR_WRAP(int, memcmp, const void *left, const void *right, size_t bytes)
{
    note_range(left, bytes, false, SITE);
    note_range(right, bytes, false, SITE);
    return __real_memcmp(left, right, bytes);
}

TSR_WRAP(size_t, strlen, const char *text)
{
    const size_t length = __real_strlen(text);
    note_range(text, length + 1, false, SITE);
    return length;
}

TSR_WRAP(char *, strcpy, char *dest, const char *source)
{
    const size_t bytes = tsr_hook_view.filter ? __real_strlen(source) + 1 : 0;
    note_range(source, bytes, false, SITE);
    note_range(dest, bytes, true, SITE);
    return __real_strcpy(dest, source);
}

TSR_WRAP(char *, strncpy, char *dest, const char *source, size_t bytes)
{
    if (tsr_hook_view.filter) {
        note_range(source, tsr_min(strnlen(source, bytes) + 1, bytes), false, SITE);
        note_range(dest, bytes, true, SITE);
    }
    return __real_strncpy(dest, source, bytes);
}

/* Only the bytes up to the first difference decide the result. */
static void note_compared(const char *left, const char *right, size_t most, void *site)
{
    if (!tsr_hook_view.filter || most == 0)
        return;
    size_t last = 0;
    while (last < most - 1 && left[last] && left[last] == right[last])
        last++;
    note_range(left, last + 1, false, site);
    note_range(right, last + 1, false, site);
}

TSR_WRAP(int, strcmp, const char *left, const char *right)
{
    note_compared(left, right, SIZE_MAX, SITE);
    return __real_strcmp(left, right);
}

TSR_WRAP(int, strncmp, const char *left, const char *right, size_t most)
{
    note_compared(left, right, most, SITE);
    return __real_strncmp(left, right, most);
}
