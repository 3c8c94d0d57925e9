/* What carries a clock between PEs: waits, locks, collectives and active messages. */
#include "oshmem/tools/check/races/private.h"

#include "oshmem/core/diagnosis/checker.h"

#include <dlfcn.h>

enum {
    STREAMS = 64
};

/* The teams of the latest non-blocking collectives. Any request's end stands for them all. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
    uint64_t id;
    int leader;
} requested[STREAMS];
static size_t requested_count;

void tsr_race_prepare(void)
{
    if (!tsr_check_options().races)
        return;
    for (int i = 0; tsr_segment(i); i++)
        tsr_shadow_forget((uintptr_t)tsr_segment(i)->base, tsr_segment(i)->size);
    requested_count = 0;
    tsr_race_messages_start();
    tsr_race_findings_start();
    tsr_race_direct_start();
    tsr_check_serve();
    if (dlsym(RTLD_DEFAULT, "MPI_Init")) {
        tsr_race_blind = true;
        if (tsr_job()->pe == 0)
            tsr_note("check", "races between PEs are not reported: MPI may order them unseen.");
    }
}

void tsr_race_switch(bool on)
{
    tsr_race_on = on && tsr_check_options().races;
}

static void observe(const char *start, size_t bytes)
{
    tsr_symm_t place;
    if (bytes && tsr_symm_find(start, bytes, &place))
        tsr_race_learn(tsr_race_ask_observed(tsr_job()->pe, place, bytes));
}

/* A test that fails counts too: a program may wait for it to fail. */
void tsr_race_waited(const void *ivars, size_t width, size_t count, const int *status,
                     const size_t *indices, size_t found)
{
    if (!tsr_race_on)
        return;
    tsr_chk_unblock();
    tsr_race_flush();
    const char *const base = ivars;
    if (found && indices[0] < count) {
        for (size_t i = 0; i < found; i++)
            observe(base + indices[i] * width, width);
        return;
    }
    for (size_t first = 0, end = 0; first < count; first = ++end) {
        while (end < count && !(status && status[end]))
            end++;
        observe(base + first * width, (end - first) * width);
    }
}

static void give(int pe, uint64_t key)
{
    tsr_race_flush();
    tsr_clock_t *const clock = tsr_race_knowledge();
    tsr_race_send_clock(pe, key, clock);
    tsr_clock_drop(clock);
}

static void take(int pe, uint64_t key)
{
    tsr_chk_unblock();
    tsr_race_flush();
    tsr_race_learn(tsr_race_ask_clock(pe, key));
}

static void at_home(const void *word, void (*exchange)(int, uint64_t))
{
    tsr_symm_t place;
    if (tsr_race_on && tsr_symm_find(word, 1, &place))
        exchange((int)(place / sizeof(long) % (size_t)tsr_job()->npes), ~place);
}

void tsr_race_locked(const void *word)
{
    at_home(word, take);
}

void tsr_race_unlocking(const void *word)
{
    at_home(word, give);
}

/* A member may arrive at the next meeting before another has taken this one's clock, but not at
 * the one after, so two mailboxes take turns. */
uint64_t tsr_race_arrive(const tsr_stream_t *stream, bool nonblocking, bool gives)
{
    const uint64_t key = tsr_chk_mix(stream->id, nonblocking ? 0 : stream->calls % 2);
    if (tsr_race_on && gives && !tsr_chk_in_handler())
        give(stream->leader, key);
    if (!nonblocking)
        return key;
    pthread_mutex_lock(&lock);
    size_t i = 0;
    while (i < tsr_min(requested_count, STREAMS) &&
           (requested[i].id != key || requested[i].leader != stream->leader))
        i++;
    if (i == tsr_min(requested_count, STREAMS)) {
        requested[requested_count % STREAMS].id = key;
        requested[requested_count++ % STREAMS].leader = stream->leader;
    }
    pthread_mutex_unlock(&lock);
    return key;
}

void tsr_race_depart(const tsr_stream_t *stream, uint64_t key)
{
    if (tsr_race_on && !tsr_chk_in_handler())
        take(stream->leader, key);
}

void tsr_race_awaited(void)
{
    if (!tsr_race_on)
        return;
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < tsr_min(requested_count, STREAMS); i++)
        take(requested[i].leader, requested[i].id);
    pthread_mutex_unlock(&lock);
    tsr_race_flush();
    tsr_race_state(TSR_REQUEST_SLOT, TSR_ALL_TARGETS, TSR_COMPLETE);
}

/* A member's buffers are in use after the others may have left, so this follows its arrival. When a
 * non-blocking collective writes is not known, only that the others have started it: its dest is
 * therefore compared with this PE's own accesses alone. */
void tsr_race_buffer(const tsr_call_t *call, const tsr_collective_t *collective, size_t bytes,
                     bool is_dest)
{
    if (!tsr_race_on || bytes == 0 || tsr_chk_in_handler())
        return;
    const void *const start = is_dest ? collective->dest : collective->source;
    const size_t width = collective->width;
    const size_t stride = width * (size_t)(is_dest ? collective->dst : collective->sst);
    tsr_symm_t place;
    if (!tsr_symm_find(start, bytes, &place))
        return;
    tsr_race_flush();
    const bool open = collective->nonblocking;
    if (open && !is_dest && collective->dest == collective->source)
        return;
    const tsr_event_t event = tsr_race_event(
        (tsr_act_t){.site = call->site,
                    .routine = call->number,
                    .target = tsr_job()->pe,
                    .context = TSR_REQUEST_SLOT,
                    .flags = TSR_BUFFER | (is_dest ? TSR_WRITES : 0) | (open ? TSR_OPEN : 0) |
                             (open && is_dest ? TSR_BLIND : 0)},
        true);
    tsr_shadow_access(&event,
                      stride > width ? (tsr_extent_t){(uintptr_t)start, width, stride,
                                                      (bytes - width) / stride + 1}
                                     : tsr_span((uintptr_t)start, bytes),
                      true);
    tsr_clock_drop(event.clock);
}

void tsr_race_block(const tsr_object_t *block, bool live)
{
    if (tsr_race_on && live)
        tsr_race_watch(block->start, block->size);
    else if (tsr_race_on)
        tsr_shadow_forget(block->start, block->size);
}

/* A handler may tell any thread what it has learnt, by a plain flag. */
void tsr_race_handlers(void)
{
    if (tsr_race_on) {
        tsr_race_flush();
        tsr_race_merge_threads();
    }
}

void tsr_race_message(int pe)
{
    if (!tsr_race_on || pe < 0 || pe >= tsr_job()->npes)
        return;
    tsr_race_flush();
    const tsr_event_t own = tsr_race_event(
        (tsr_act_t){.target = pe, .context = TSR_DEFAULT_SLOT, .flags = TSR_FENCED}, true);
    tsr_clock_t *clock = NULL;
    tsr_race_observe(&clock, &own, 0, 0);
    tsr_race_send_to_threads(pe, clock);
    tsr_clock_drop(clock);
    tsr_clock_drop(own.clock);
}

void tsr_race_reply(void)
{
    tsr_race_message(tsr_check_sender());
}
