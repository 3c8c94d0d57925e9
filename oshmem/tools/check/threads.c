/* What each thread of the program is doing: for the thread level, and for finding deadlocks. */
#include "oshmem/tools/check/private.h"

#include <dirent.h>
#include <time.h>
#include <unistd.h>

/* Never freed, so the list is read without a lock. Only its thread writes a record. */
typedef struct thread {
    struct thread *next;
    _Atomic pid_t id; /* 0: free for another thread */
    _Atomic clockid_t clock;
    _Atomic uint64_t calls;
    _Atomic(const char *) routine; /* of the outermost call */
    void *_Atomic site;
    atomic_bool exclusive; /* that call counts against the thread level */
    atomic_bool blocked;
    const _Atomic uint64_t *_Atomic unmatched;
    _Atomic uint64_t ticket;
    tsr_party_t party; /* read only after a deadlock is certain */
    uint64_t run_time; /* the monitor's own */
} thread_t;

enum {
    HELPERS_MAX = 64
};

static _Atomic(thread_t *) threads;
static pthread_key_t ending;
static _Atomic pid_t main_thread;

/* Threads that PMIx and UCX started during shmem_init. */
static pid_t helpers[HELPERS_MAX];
static size_t helper_count;
static bool started_alone;

static TSR_PER_THREAD thread_t *self;
static TSR_PER_THREAD unsigned depth; /* over 1 in a handler that runs inside a call */
static TSR_PER_THREAD bool of_library;

static void retire(void *record)
{
    thread_t *const thread = record;
    thread->blocked = false;
    thread->exclusive = false;
    thread->id = 0;
    self = NULL;
}

__attribute__((constructor)) static void make_key(void)
{
    pthread_key_create(&ending, retire);
}

static __attribute__((noinline)) void enrol(void)
{
    const pid_t id = gettid();
    thread_t *thread = threads;
    while (thread && !atomic_compare_exchange_strong(&thread->id, &(pid_t){0}, id))
        thread = thread->next;
    if (!thread) {
        thread = tsr_calloc(1, sizeof *thread);
        thread->id = id;
        thread->next = threads;
        while (!atomic_compare_exchange_weak(&threads, &thread->next, thread))
            continue;
    }
    clockid_t clock;
    pthread_getcpuclockid(pthread_self(), &clock);
    thread->clock = clock;
    pthread_setspecific(ending, thread);
    of_library = tsr_named_as_ours(id);
    self = thread;
}

/* Calls that the program keeps apart are ordered by its own synchronisation, so relaxed accesses
 * may miss an overlap but cannot invent one. */
static void check_level(const tsr_call_t *call, int level)
{
    static const char remedy[] = "Ask shmem_init_thread for SHMEM_THREAD_MULTIPLE.";
    if (level < SHMEM_THREAD_SERIALIZED && self->id != main_thread)
        tsr_chk_fail(call,
                     "a second thread calls the library, but the thread level is SHMEM_THREAD_%s, "
                     "which allows only the one that started it.\n%s",
                     level == SHMEM_THREAD_SINGLE ? "SINGLE" : "FUNNELED", remedy);
    atomic_store_explicit(&self->exclusive, true, memory_order_release);
    for (const thread_t *other = threads; other; other = other->next)
        if (other != self && other->exclusive) {
            const char *const routine = other->routine;
            tsr_chk_fail(call,
                         "a second thread calls the library while another is in %s, called from "
                         "%s, but the thread level is SHMEM_THREAD_SERIALIZED.\n%s",
                         routine, tsr_chk_where(other->site).text, remedy);
        }
}

bool tsr_chk_enter(const tsr_call_t *call, bool any_thread)
{
    /* Pairs with the store that ends the checker's start. */
    if (!atomic_load_explicit(&tsr_chk_running, memory_order_acquire))
        return false;
    if (TSR_UNLIKELY(!self))
        enrol();
    atomic_store_explicit(&self->calls, self->calls + 1, memory_order_relaxed);
    if (depth++ > 0 || of_library)
        return true;
    atomic_store_explicit(&self->routine, call->routine, memory_order_relaxed);
    atomic_store_explicit(&self->site, call->site, memory_order_relaxed);
    const int level = tsr_chk_level;
    if (level != SHMEM_THREAD_MULTIPLE && !any_thread)
        check_level(call, level);
    return true;
}

void tsr_chk_leave(void)
{
    if (--depth > 0)
        return;
    atomic_store_explicit(&self->blocked, false, memory_order_relaxed);
    atomic_store_explicit(&self->exclusive, false, memory_order_relaxed);
}

bool tsr_chk_in_handler(void)
{
    return depth > 1 || of_library;
}

bool tsr_chk_in_library(void)
{
    if (TSR_UNLIKELY(!self))
        enrol();
    return depth > 0 || of_library;
}

void tsr_chk_block(const tsr_blockage_t *blockage)
{
    if (depth != 1 || of_library)
        return;
    self->party.place = blockage->place;
    self->party.claim = blockage->claim;
    const size_t length = strnlen(blockage->text, TSR_TEXT - 1);
    memcpy(self->party.text, blockage->text, length);
    self->party.text[length] = '\0';
    atomic_store_explicit(&self->unmatched, blockage->unmatched, memory_order_relaxed);
    atomic_store_explicit(&self->ticket, blockage->ticket, memory_order_relaxed);
    /* Pairs with the monitor's loads. */
    atomic_store_explicit(&self->blocked, true, memory_order_release);
}

void tsr_chk_unblock(void)
{
    if (depth == 1)
        self->blocked = false;
}

static bool is_helper(pid_t id)
{
    for (size_t i = 0; i < helper_count; i++)
        if (helpers[i] == id)
            return true;
    return tsr_named_as_ours(id);
}

/* Whether `test` holds for every thread that is not the library's. */
static bool all_threads(bool (*test)(pid_t))
{
    DIR *const folder = opendir("/proc/self/task");
    if (!folder)
        return false;
    bool all = true;
    for (const struct dirent *entry; all && (entry = readdir(folder));) {
        const pid_t id = (pid_t)strtol(entry->d_name, NULL, 10);
        all = id == 0 || is_helper(id) || test(id);
    }
    closedir(folder);
    return all;
}

static bool is_caller(pid_t id)
{
    return id == gettid();
}

static bool adopt(pid_t id)
{
    if (!is_caller(id) && helper_count < HELPERS_MAX)
        helpers[helper_count++] = id;
    return true;
}

void tsr_chk_threads_before_start(void)
{
    main_thread = gettid();
    started_alone = all_threads(is_caller);
}

/* If the program had other threads, the new ones may be theirs. */
void tsr_chk_threads_after_start(void)
{
    if (started_alone)
        all_threads(adopt);
}

static bool is_blocked(pid_t id)
{
    for (const thread_t *thread = threads; thread; thread = thread->next)
        if (thread->id == id && thread->blocked) {
            const _Atomic uint64_t *const unmatched = thread->unmatched;
            return !unmatched || *unmatched == thread->ticket;
        }
    return false;
}

bool tsr_chk_all_blocked(void)
{
    return all_threads(is_blocked);
}

/* The library's waits wake on a timer, so one that gets no processor time is stopped or starved,
 * and may not have seen that it can go on. */
static bool has_looked(thread_t *thread)
{
    struct timespec time = {0};
    clock_gettime(thread->clock, &time);
    const uint64_t before = thread->run_time;
    thread->run_time = (uint64_t)time.tv_sec * 1000 * TSR_MILLISECOND + (uint64_t)time.tv_nsec;
    return thread->run_time != before || thread->unmatched;
}

tsr_survey_t tsr_chk_survey(void)
{
    tsr_survey_t activity = {.looked = true};
    for (thread_t *thread = threads; thread; thread = thread->next) {
        activity.calls += thread->calls;
        if (thread->blocked) {
            activity.blocked = true;
            activity.looked &= has_looked(thread);
        }
    }
    activity.blocked = activity.blocked && tsr_chk_all_blocked();
    return activity;
}

size_t tsr_chk_list_blocked(tsr_party_t *parties, size_t room)
{
    size_t count = 0;
    for (const thread_t *thread = threads; thread && count < room; thread = thread->next) {
        if (!thread->blocked)
            continue;
        tsr_party_t *const party = &parties[count++];
        *party = thread->party;
        party->pe = tsr_job()->pe;
        party->site = thread->site;
        if (party->claim != TSR_NO_CLAIM)
            tsr_chk_name_claim(party, thread->routine);
        else
            snprintf(party->text, TSR_TEXT, "%.48s%.140s", thread->routine, thread->party.text);
    }
    return count;
}
