/* The clocks of this PE's threads. They are told apart only while all their synchronisation is
 * seen, which takes oshcc --races. Otherwise they are merged: all count as thread 0. */
#include "oshmem/tools/check/races/private.h"

enum {
    MAILBOXES = 16384,
    FRESH = 16 /* so many threads begin before the number of one that has ended is used again */
};

typedef struct thread {
    tsr_clock_t *clock;
    _Atomic uint64_t time; /* of its next act */
    bool live;
} thread_t;

atomic_bool tsr_race_instrumented;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static thread_t threads[TSR_RACE_THREADS] = {{.time = 1, .live = true}};
static atomic_uint thread_count = 1;
static uint64_t latest = 1; /* times are the PE's, so those of merged threads still compare */
static uint64_t users[TSR_RACE_CONTEXTS]; /* a bit for each thread */
static atomic_bool merged;
static atomic_bool merge_due;
static atomic_bool several; /* from before the second thread begins */
static tsr_clock_t *mailboxes[MAILBOXES];
static pthread_key_t ending;
static TSR_PER_THREAD thread_t *self;

static unsigned number_of(const thread_t *thread)
{
    return (unsigned)(thread - threads);
}

/* Before the library starts, threads do not know their PE. Nothing is recorded until then. */
static void add_progress(tsr_clock_t **clock, thread_t *thread)
{
    tsr_clock_join(clock, thread->clock);
    if (!tsr_race_on)
        return;
    tsr_stamp_t own = {tsr_key(tsr_job()->pe, number_of(thread), 0, TSR_ALL_TARGETS, TSR_COMPLETE),
                       thread->time};
    tsr_clock_add(clock, &own, 1);
    thread->time = ++latest;
}

static void merge(void)
{
    for (unsigned i = 1; !merged && i < thread_count; i++)
        add_progress(&threads[0].clock, &threads[i]);
    threads[0].time = ++latest;
    merged = true;
}

/* Takes the lock. A thread whose start was not seen may synchronise unseen too. */
static thread_t *lock_self(void)
{
    pthread_mutex_lock(&lock);
    if ((!self || merge_due) && !merged)
        merge();
    return merged ? threads : self;
}

void tsr_race_merge_threads(void)
{
    pthread_mutex_lock(&lock);
    merge();
    pthread_mutex_unlock(&lock);
}

/* It takes no lock, since a signal's handler may call. The next act merges them first. */
void tsr_race_merge_threads_soon(void)
{
    merge_due = true;
}

bool tsr_race_threads_apart(void)
{
    return several && !merged && !merge_due;
}

static void retire(void *record)
{
    tsr_race_release((uintptr_t)pthread_self());
    tsr_race_thread_ends();
    pthread_mutex_lock(&lock);
    ((thread_t *)record)->live = false;
    pthread_mutex_unlock(&lock);
}

/* A child's only thread may have been copied while another held the lock. */
static void merge_in_child(void)
{
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    merged = true;
    tsr_race_on = false;
    self = threads;
}

__attribute__((constructor)) static void enrol_first(void)
{
    pthread_key_create(&ending, retire);
    pthread_atfork(NULL, NULL, merge_in_child);
}

void tsr_race_thread_begins(void)
{
    static atomic_bool begun;
    several = begun;
    if (self || merged)
        return;
    pthread_mutex_lock(&lock);
    unsigned i = !begun ? 0 : thread_count < FRESH ? thread_count : 1;
    while (begun && i < thread_count && threads[i].live)
        i++;
    begun = true;
    if (i == TSR_RACE_THREADS) {
        merge();
    } else {
        self = &threads[i];
        self->live = true;
        self->time = ++latest;
        thread_count += i == thread_count;
        pthread_setspecific(ending, self);
    }
    pthread_mutex_unlock(&lock);
}

void tsr_race_thread_seen(void)
{
    pthread_setspecific(ending, lock_self());
    pthread_mutex_unlock(&lock);
}

tsr_event_t tsr_race_event(tsr_act_t act, bool step)
{
    thread_t *const thread = lock_self();
    act.pe = tsr_job()->pe;
    act.thread = (uint8_t)number_of(thread);
    act.time = thread->time;
    act.flags |= tsr_race_blind ? TSR_BLIND : 0;
    if (step) {
        users[act.context] |= UINT64_C(1) << act.thread;
        thread->time = ++latest;
    }
    const tsr_event_t event = {act, tsr_clock_keep(thread->clock)};
    pthread_mutex_unlock(&lock);
    return event;
}

uint64_t tsr_race_time(void)
{
    return (merged || !self ? threads : self)->time;
}

tsr_clock_t *tsr_race_knowledge(void)
{
    tsr_clock_t *clock = NULL;
    add_progress(&clock, lock_self());
    pthread_mutex_unlock(&lock);
    return clock;
}

void tsr_race_learn(tsr_clock_t *clock)
{
    tsr_clock_join(&lock_self()->clock, clock);
    pthread_mutex_unlock(&lock);
    tsr_clock_drop(clock);
}

void tsr_race_state(unsigned context, int target, unsigned fact)
{
    const int pe = tsr_job()->pe;
    thread_t *const thread = lock_self();
    tsr_stamp_t stamps[TSR_RACE_THREADS];
    size_t count = 0;
    for (uint64_t left = users[context]; left; left &= left - 1) {
        const unsigned user = (unsigned)__builtin_ctzll(left);
        stamps[count++] =
            (tsr_stamp_t){tsr_key(pe, user, context, target, fact),
                          user == number_of(thread)
                              ? thread->time
                              : tsr_clock_time(thread->clock, tsr_key(pe, user, 0, TSR_ALL_TARGETS,
                                                                      TSR_COMPLETE))};
    }
    tsr_clock_add(&thread->clock, stamps, count);
    thread->time = ++latest;
    pthread_mutex_unlock(&lock);
}

void tsr_mailbox_put(uint64_t key, tsr_clock_t *clock)
{
    pthread_mutex_lock(&lock);
    tsr_clock_join(&mailboxes[tsr_chk_mix(0, key) % MAILBOXES], clock);
    pthread_mutex_unlock(&lock);
}

tsr_clock_t *tsr_mailbox_get(uint64_t key)
{
    pthread_mutex_lock(&lock);
    tsr_clock_t *const clock = tsr_clock_keep(mailboxes[tsr_chk_mix(0, key) % MAILBOXES]);
    pthread_mutex_unlock(&lock);
    return clock;
}

void tsr_race_tell_threads(tsr_clock_t *clock)
{
    pthread_mutex_lock(&lock);
    merge();
    tsr_clock_join(&threads[0].clock, clock);
    pthread_mutex_unlock(&lock);
}

void tsr_race_release(uintptr_t key)
{
    if (!self && !merged)
        tsr_race_merge_threads();
    if (merged || !tsr_race_on)
        return;
    tsr_race_flush();
    tsr_clock_t *const clock = tsr_race_knowledge();
    tsr_mailbox_put(key, clock);
    tsr_clock_drop(clock);
}

void tsr_race_acquire(uintptr_t key)
{
    if (merged || !tsr_race_on)
        return;
    tsr_race_flush();
    tsr_race_learn(tsr_mailbox_get(key));
}
