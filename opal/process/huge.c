/* A page fault costs more on shared memory than on private memory, each peer that touches the page
 * takes another, and few kernels give shared memory huge pages unasked. MADV_COLLAPSE makes them on
 * request, but takes their memory at once, and programs declare arrays that they never fill.
 *
 * So a thread watches the file grow. As with a file's read-ahead, the chunks beyond a well-filled
 * run become huge pages, more of them the longer the run is, and a sweep through an array then
 * meets few faults. By the policy, the run itself may follow.
 *
 * The thread's atomics are relaxed: all that it reads is a hint. */
#include "opal/process/huge.h"

#include "opal/process/mapping.h"
#include "opal/process/pinned.h"
#include "opal/process/thread.h"
#include "opal/util/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/mempolicy.h>
#include <sched.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Linux 5.14 has it, and the C library's headers may not. */
enum {
    POPULATE_READ = 22
};

enum {
    CHUNK = TSR_HUGE_PAGE,
    CHUNKS_MIN = 2,
    AHEAD_MIN = 2,
    AHEAD_MAX = 16,
    REFUSALS_MAX = 16,
    FILLED_PERCENT = 75,    /* of its pages, from which a chunk is well filled */
    GROWTH_MIN = 256 << 10, /* bytes that are worth another look */
    DONE = 3                /* tries, after which a chunk is left as it is */
};

/* Nanoseconds. A nap is a share of the time since anything happened. */
enum {
    NAP_MIN = 500000,
    NAP_MAX = 32000000,
    NAP_SHARE = 8,
    SLOW_CHUNK = 1500000, /* about what its faults would cost */
    REST_FACTOR = 32,
    NAP_PER_LOOK = 100000 /* ten times what looking at a chunk costs */
};

struct tsr_huge_area {
    struct tsr_huge_area *next;
    char *base; /* of the first whole chunk */
    size_t offset;
    size_t capacity; /* chunks */
    int fd;
    bool replaces;    /* filled chunks too */
    struct stat seen; /* at the last scan */
    atomic_size_t expected;
    atomic_uchar tries[];
};

static _Atomic(tsr_huge_area_t *) areas;
static pthread_t thread;
static bool started;
static atomic_bool stopping;
static int refusals;
static size_t reach = AHEAD_MIN; /* chunks */
static uint64_t resting_until;
static sem_t news;

static unsigned tries_of(const tsr_huge_area_t *area, size_t chunk)
{
    return atomic_load_explicit(&area->tries[chunk], memory_order_relaxed);
}

static void set_tries(tsr_huge_area_t *area, size_t chunk, unsigned tries)
{
    atomic_store_explicit(&area->tries[chunk], (unsigned char)tries, memory_order_relaxed);
}

static bool is_filled(const tsr_huge_area_t *area, size_t chunk)
{
    unsigned char present[CHUNK / 4096];
    const size_t pages = CHUNK / (size_t)getpagesize();
    if (mincore(area->base + chunk * CHUNK, CHUNK, present) != 0)
        return false;
    size_t count = 0;
    for (size_t i = 0; i < pages; i++)
        count += present[i] & 1;
    return 100 * count >= FILLED_PERCENT * pages;
}

/* At most AHEAD_MAX chunks. They are marked beforehand, so that tsr_huge_emptied has the last word.
 * The kernel collapses no chunk that is all hole. */
static void collapse(tsr_huge_area_t *area, size_t first, size_t end)
{
    if (first == end || stopping)
        return;
    unsigned before[AHEAD_MAX];
    for (size_t chunk = first; chunk < end; chunk++) {
        before[chunk - first] = tries_of(area, chunk);
        set_tries(area, chunk, DONE);
        madvise(area->base + chunk * CHUNK, 1, POPULATE_READ);
    }
    const int error = tsr_pages_collapse(area->base + first * CHUNK, (end - first) * CHUNK);
    if (!error)
        return;
    /* EAGAIN is a page that is pinned, or in use just then. The rest is a lack of memory or of
     * support. */
    if (error != EAGAIN && ++refusals == REFUSALS_MAX)
        stopping = true;
    for (size_t chunk = first; chunk < end; chunk++)
        set_tries(area, chunk, before[chunk - first] + 1);
    area->seen.st_blocks = 0;
}

/* Memory goes to the NUMA node of the thread that touches it first. This one may stand in only for
 * a thread on its own node. */
static bool is_near(const char *address)
{
    unsigned here = 0;
    int there = 0;
    return getcpu(NULL, &here) != 0 ||
           syscall(SYS_get_mempolicy, &there, NULL, 0, address, MPOL_F_NODE | MPOL_F_ADDR) != 0 ||
           (unsigned)there == here;
}

/* Where to stop beyond the filled chunks [first, end): at about the length of their run. A chunk
 * that was tried before may have been filled by this thread, and shows no sweep. */
static size_t ahead_of(const tsr_huge_area_t *area, size_t first, size_t end, size_t limit)
{
    if (tries_of(area, end - 1) != 0 || tsr_now() < resting_until ||
        !is_near(area->base + (end - 1) * CHUNK))
        return end;
    while (first > 0 && end - first < AHEAD_MAX && tries_of(area, first - 1) != 0)
        first--;
    const size_t most = tsr_min(end + tsr_min(end - first + 1, reach), limit);
    while (end < most && tries_of(area, end) < DONE)
        end++;
    return end;
}

/* A huge page can cost more than the faults that it saves: the kernel may have to compact memory
 * for it, or a hypervisor to back it. Then this gives way for a while, and starts small again. */
static void run_ahead(tsr_huge_area_t *area, size_t first, size_t end)
{
    if (first == end)
        return;
    const uint64_t before = tsr_clock_read(CLOCK_THREAD_CPUTIME_ID);
    collapse(area, first, end);
    const uint64_t each = (tsr_clock_read(CLOCK_THREAD_CPUTIME_ID) - before) / (end - first);
    reach = each > SLOW_CHUNK ? AHEAD_MIN : tsr_min(2 * reach, AHEAD_MAX);
    if (each > SLOW_CHUNK)
        resting_until = tsr_now() + REST_FACTOR * each;
}

static void finish_run(tsr_huge_area_t *area, size_t first, size_t end)
{
    if (area->replaces)
        for (size_t at = first; at < end; at += AHEAD_MAX)
            collapse(area, at, tsr_min(at + AHEAD_MAX, end));
    else
        for (size_t chunk = first; chunk < end; chunk++)
            set_tries(area, chunk, DONE);
}

/* Returns how many chunks it looked at in vain. */
static size_t scan(tsr_huge_area_t *area, size_t limit)
{
    size_t in_vain = 0;
    for (size_t chunk = 0; chunk < limit && !stopping;) {
        if (tries_of(area, chunk) >= DONE) {
            chunk++;
            continue;
        }
        const off_t data = lseek(area->fd, (off_t)(area->offset + chunk * CHUNK), SEEK_DATA);
        if (data < 0)
            break;
        const size_t first = ((size_t)data - area->offset) / CHUNK;
        size_t end = first;
        while (end < limit && tries_of(area, end) < DONE && is_filled(area, end))
            end++;
        if (end == first) {
            in_vain++;
            chunk = first + 1;
            continue;
        }
        /* The program goes on meanwhile, so what lies before it comes first. */
        chunk = ahead_of(area, first, end, limit);
        run_ahead(area, end, chunk);
        finish_run(area, first, end);
    }
    return in_vain;
}

static bool has_changed(tsr_huge_area_t *area)
{
    struct stat now;
    if (!tsr_file_restat(area->fd, &area->seen, &now) ||
        llabs(now.st_blocks - area->seen.st_blocks) * S_BLKSIZE < GROWTH_MIN)
        return false;
    area->seen = now;
    return true;
}

static void *watch(void *unused)
{
    for (uint64_t last_event = tsr_now(); !stopping;) {
        size_t in_vain = 0;
        for (tsr_huge_area_t *area = areas; area; area = area->next) {
            const size_t limit = atomic_load_explicit(&area->expected, memory_order_relaxed);
            if (limit && has_changed(area)) {
                in_vain += scan(area, limit);
                last_event = tsr_now();
            }
        }
        const uint64_t now = tsr_now();
        const uint64_t nap = tsr_min(tsr_max((now - last_event) / NAP_SHARE, NAP_MIN), NAP_MAX);
        const uint64_t end = now + tsr_max(nap, in_vain * NAP_PER_LOOK);
        const struct timespec deadline = tsr_timespec(end);
        if (sem_clockwait(&news, CLOCK_MONOTONIC, &deadline) == 0)
            last_event = tsr_now();
    }
    return unused;
}

static void give_up(void *unused)
{
    (void)unused;
    stopping = true;
}

/* A process whose main thread leaves by pthread_exit ends with its last thread. */
static void end_with_main_thread(void)
{
    static pthread_key_t key;
    static bool made;
    if (!made && gettid() == getpid() && pthread_key_create(&key, give_up) == 0) {
        made = true;
        pthread_setspecific(key, &key);
    }
}

static bool plain_memory_is_huge(void)
{
    char setting[64] = "";
    const int file = open("/sys/kernel/mm/transparent_hugepage/enabled", O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    const bool huge = read(file, setting, sizeof setting - 1) > 0 && strstr(setting, "[always]");
    close(file);
    return huge;
}

tsr_huge_area_t *tsr_huge_add(char *base, size_t size, int fd, size_t offset, int policy)
{
    const size_t skipped = tsr_round_up(offset, CHUNK) - offset;
    const size_t capacity = (size - tsr_min(size, skipped)) / CHUNK;
    if (policy == TSR_HUGE_NONE || fd < 0 || capacity < CHUNKS_MIN)
        return NULL;
    end_with_main_thread();
    tsr_huge_area_t *const area = tsr_calloc(1, sizeof *area + capacity);
    area->next = areas;
    area->base = base + skipped;
    area->offset = offset + skipped;
    area->capacity = capacity;
    area->fd = fd;
    area->replaces = policy == TSR_HUGE_ALL || plain_memory_is_huge();
    fstat(fd, &area->seen);
    area->seen.st_blocks = 0;
    areas = area; /* pairs with the load in `watch` */
    return area;
}

void tsr_huge_expect(tsr_huge_area_t *area, const char *end)
{
    if (!area || end < area->base + CHUNKS_MIN * CHUNK)
        return;
    const size_t chunks = tsr_min((size_t)(end - area->base) / CHUNK, area->capacity);
    if (chunks > atomic_load_explicit(&area->expected, memory_order_relaxed))
        atomic_store_explicit(&area->expected, chunks, memory_order_relaxed);
    int waiting = 0;
    if (!started) {
        sem_init(&news, 0, 0);
        started = tsr_thread_try(&thread, "tessera-pages", watch, NULL) == 0;
    } else if (sem_getvalue(&news, &waiting) == 0 && waiting == 0) {
        sem_post(&news);
    }
}

void tsr_huge_emptied(tsr_huge_area_t *area, const char *start, size_t size)
{
    if (!area)
        return;
    const size_t from = (size_t)(start - area->base);
    for (size_t chunk = from / CHUNK; chunk < area->capacity && chunk * CHUNK < from + size;
         chunk++)
        set_tries(area, chunk, 0);
}

void tsr_huge_stop(void)
{
    if (started) {
        stopping = true;
        sem_post(&news);
        pthread_join(thread, NULL);
    }
    started = false;
    stopping = false;
    refusals = 0;
    for (tsr_huge_area_t *area = atomic_exchange(&areas, NULL), *next; area; area = next) {
        next = area->next;
        free(area);
    }
}
