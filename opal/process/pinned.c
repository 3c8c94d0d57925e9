#include "opal/process/pinned.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* Linux 6.1 has it, and the C library's headers may not. */
enum {
    COLLAPSE = 25
};

typedef struct pin {
    struct pin *next;
    uintptr_t base;
    size_t bytes;
} pin_t;

/* Held across the system calls, so that nothing is registered between the look and the change. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static sigset_t holders_signals;
static pin_t *pins; /* by address */

void tsr_pin(const void *base, size_t bytes)
{
    pin_t *const pin = tsr_malloc(sizeof *pin);
    tsr_pages_hold();
    pin_t **at = &pins;
    while (*at && (*at)->base < (uintptr_t)base)
        at = &(*at)->next;
    *pin = (pin_t){*at, (uintptr_t)base, bytes};
    *at = pin;
    tsr_pages_resume();
}

size_t tsr_unpin(const void *base)
{
    tsr_pages_hold();
    pin_t **at = &pins;
    while (*at && (*at)->base != (uintptr_t)base)
        at = &(*at)->next;
    pin_t *const pin = *at;
    if (!pin)
        tsr_fatal("tsr_unpin", "%p is not pinned.", base);
    *at = pin->next;
    tsr_pages_resume();
    const size_t bytes = pin->bytes;
    free(pin);
    return bytes;
}

/* How many bytes from the start are all pinned or all not, in whole pages. */
static size_t run_at(const char *pages, size_t bytes, bool *pinned)
{
    const size_t page = (size_t)getpagesize();
    const uintptr_t at = (uintptr_t)pages;
    for (const pin_t *pin = pins; pin; pin = pin->next) {
        const uintptr_t start = pin->base & ~(page - 1);
        const uintptr_t end = tsr_round_up(pin->base + pin->bytes, page);
        *pinned = start <= at;
        if (at < end)
            return tsr_min(bytes, (*pinned ? end : start) - at);
    }
    *pinned = false;
    return bytes;
}

static bool punch(char *pages, size_t bytes)
{
    /* QEMU's user mode reports success and does nothing, so the first call tries it on a mark. */
    static bool works;
    if (!works) {
        volatile char *const mark = pages;
        *mark = 1;
        if (madvise(pages, (size_t)getpagesize(), MADV_REMOVE) != 0 || *mark)
            return false;
        works = true;
    }
    return madvise(pages, bytes, MADV_REMOVE) == 0;
}

bool tsr_pages_discard(char *pages, size_t bytes)
{
    bool zeroed = true;
    tsr_pages_hold();
    for (size_t done = 0, run; done < bytes && zeroed; done += run) {
        bool pinned;
        run = run_at(pages + done, bytes - done, &pinned);
        if (pinned)
            memset(pages + done, 0, run);
        else
            zeroed = punch(pages + done, run);
    }
    tsr_pages_resume();
    return zeroed;
}

int tsr_pages_collapse(char *pages, size_t bytes)
{
    bool pinned;
    int error = EAGAIN;
    tsr_pages_hold();
    if (run_at(pages, bytes, &pinned) == bytes && !pinned)
        error = madvise(pages, bytes, COLLAPSE) == 0 ? 0 : errno;
    tsr_pages_resume();
    return error;
}

/* A signal's handler may fork, which takes the lock. */
void tsr_pages_hold(void)
{
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_mutex_lock(&lock);
    holders_signals = before;
}

void tsr_pages_resume(void)
{
    const sigset_t before = holders_signals;
    pthread_mutex_unlock(&lock);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}
