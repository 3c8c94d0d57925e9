#include "oshmem/core/memory/work.h"

#include "opal/process/pinned.h"
#include "oshmem/core/state/state.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static char *taken; /* a byte a page */
static size_t pages;
static size_t page;

void tsr_work_start(void)
{
    page = (size_t)getpagesize();
    pages = tsr_state.segments[TSR_SEGMENT_WORK].size / page;
    taken = tsr_calloc(pages, 1);
    taken[0] = 1;
}

void tsr_work_stop(void)
{
    free(taken);
    taken = NULL;
}

void *tsr_work_alloc(size_t bytes)
{
    const size_t wanted = bytes / page + (bytes % page != 0 || bytes == 0);
    char *memory = NULL;
    pthread_mutex_lock(&lock);
    for (char *run = memchr(taken, 0, pages); run && wanted <= pages - (size_t)(run - taken);) {
        char *const obstacle = memchr(run, 1, wanted);
        if (!obstacle) {
            memset(run, 1, wanted);
            memory = tsr_state.segments[TSR_SEGMENT_WORK].base + (size_t)(run - taken) * page;
            break;
        }
        run = memchr(obstacle, 0, pages - (size_t)(obstacle - taken));
    }
    pthread_mutex_unlock(&lock);
    return memory;
}

void tsr_work_free(void *memory, size_t bytes)
{
    if (!memory)
        return;
    const size_t size = tsr_round_up(tsr_max(bytes, 1), page);
    if (!tsr_pages_discard(memory, size))
        memset(memory, 0, size);
    pthread_mutex_lock(&lock);
    memset(taken + (size_t)((char *)memory - tsr_state.segments[TSR_SEGMENT_WORK].base) / page, 0,
           size / page);
    pthread_mutex_unlock(&lock);
}
