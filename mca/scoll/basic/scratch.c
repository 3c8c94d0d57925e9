/* Temporary memory. The one large buffer is symmetric if there is room, so that long messages are
 * put straight into it. A thread that finds it in use takes private memory instead. */
#include "basic.h"

#include <stdatomic.h>
#include <stdlib.h>

static atomic_flag in_use = ATOMIC_FLAG_INIT;
static atomic_size_t groups;

/* Guarded by in_use: each acquire pairs with the release in tsr_basic_scratch_return. */
static char *large;
static bool large_is_symmetric;

char *tsr_basic_scratch_take(tsr_scratch_t *scratch, size_t bytes)
{
    scratch->borrowed = false;
    if (bytes <= sizeof scratch->small) {
        scratch->memory = scratch->small;
    } else if (bytes > TSR_BASIC_SCRATCH ||
               atomic_flag_test_and_set_explicit(&in_use, memory_order_acquire)) {
        scratch->memory = tsr_malloc(bytes);
    } else {
        if (!large) {
            large = tsr_work_alloc(TSR_BASIC_SCRATCH);
            large_is_symmetric = large != NULL;
            large = large ? large : tsr_malloc(TSR_BASIC_SCRATCH);
        }
        scratch->memory = large;
        scratch->borrowed = true;
    }
    return scratch->memory;
}

void tsr_basic_scratch_return(tsr_scratch_t *scratch)
{
    if (scratch->borrowed)
        atomic_flag_clear_explicit(&in_use, memory_order_release);
    else if (scratch->memory != scratch->small)
        free(scratch->memory);
}

void tsr_basic_scratch_retain(void)
{
    atomic_fetch_add(&groups, 1);
}

/* The last group goes while the library stops: in one thread, and before work memory does. */
void tsr_basic_scratch_release(void)
{
    if (atomic_fetch_sub(&groups, 1) > 1 || !large)
        return;
    if (large_is_symmetric)
        tsr_work_free(large, TSR_BASIC_SCRATCH);
    else
        free(large);
    large = NULL;
}
