/* std::condition_variable::wait gives up its mutex inside the C++ library. This has a file of its
 * own, so that only C++ programs link it. */
#include "oshmem/tools/hooks/hooks.h"

TSR_WRAP(void, _ZNSt18condition_variable4waitERSt11unique_lockISt5mutexE, void *condition,
         void *lock)
{
    tsr_hook_merge_threads();
    __real__ZNSt18condition_variable4waitERSt11unique_lockISt5mutexE(condition, lock);
}
