/* The guard of a C++ function's static variable. The C++ library sets its first byte, and the
 * program tests that with an atomic load. This has a file of its own, so that only C++ programs
 * link it. */
#include "oshmem/tools/hooks/atomics.h"

TSR_WRAP(int, __cxa_guard_acquire, void *guard)
{
    const int result = __real___cxa_guard_acquire(guard);
    after(guard, 1);
    return result;
}

#define ENDS(name)                                                                                 \
    TSR_WRAP(void, name, void *guard)                                                              \
    {                                                                                              \
        before(guard, 1, false, __builtin_return_address(0));                                      \
        __real_##name(guard);                                                                      \
    }
ENDS(__cxa_guard_release)
ENDS(__cxa_guard_abort)
