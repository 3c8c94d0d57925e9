/* The specification's memory model: which accesses conflict, and when one precedes another. */
#include "oshmem/tools/check/races/private.h"

static bool same_thread(const tsr_act_t *a, const tsr_act_t *b)
{
    return a->pe == b->pe && a->thread == b->thread;
}

bool tsr_race_conflict(const tsr_act_t *a, const tsr_act_t *b)
{
    const unsigned either = a->flags | b->flags;
    const unsigned both = a->flags & b->flags;
    if (!(either & TSR_WRITES) || either & TSR_SILENT)
        return false;
    /* The processor's atomics do not exclude a network's, so two updates may lose one. Swaps
     * and stores are let pass, as programs poll and raise flags with them. */
    const bool mixed = both & TSR_WRITES && either & TSR_COMPUTES && (either ^ both) & TSR_BY_CPU;
    if (both & TSR_ATOMIC && !mixed && (a->type == b->type || !a->type || !b->type))
        return false;
    if (a->pe != b->pe)
        return !(either & TSR_BLIND);
    /* Loads and stores within a process are the thread sanitizer's business. */
    if (both & TSR_BY_CPU || (either & TSR_PRIVATE && a->thread != b->thread))
        return false;
    /* One operation does not race with itself. */
    return a->thread != b->thread || a->time != b->time;
}

static bool knows(const tsr_event_t *event, const tsr_act_t *act, int target, unsigned fact)
{
    return tsr_clock_time(event->clock,
                          tsr_key(act->pe, act->thread, act->context, target, fact)) >= act->time;
}

bool tsr_race_called_before(const tsr_event_t *first, const tsr_event_t *second)
{
    const tsr_act_t *const act = &first->act;
    if (same_thread(act, &second->act))
        return act->time <= second->act.time;
    return tsr_clock_time(second->clock, tsr_key(act->pe, act->thread, 0, TSR_ALL_TARGETS,
                                                 TSR_COMPLETE)) >= act->time;
}

bool tsr_race_precedes(const tsr_event_t *first, const tsr_event_t *second, uintptr_t start,
                       uintptr_t end)
{
    const tsr_act_t *const a = &first->act;
    const tsr_act_t *const b = &second->act;
    if (!(a->flags & TSR_OPEN))
        return tsr_race_called_before(first, second);
    if (knows(second, a, TSR_ALL_TARGETS, TSR_COMPLETE) ||
        knows(second, a, a->target, TSR_COMPLETE))
        return true;
    if (a->flags & TSR_FENCED) {
        const bool follows = b->flags & TSR_FENCED && !(b->flags & TSR_BUFFER) && a->pe == b->pe &&
                             a->context == b->context && a->target == b->target;
        /* A store is no operation to a PE, so no fence makes it wait for a source to be read. */
        const bool reuses = a->flags & TSR_BUFFER && b->flags & TSR_BY_CPU;
        if (knows(second, a, a->target, TSR_IN_ORDER) ||
            (follows && !reuses && knows(second, a, TSR_ALL_TARGETS, TSR_IN_ORDER)))
            return true;
    }
    if (a->lane && knows(second, a, a->target, a->lane))
        return true;
    for (uintptr_t word = start - start % TSR_LANE_BYTES; word < end; word += TSR_LANE_BYTES)
        if (!(a->flags & TSR_WRITES) || !knows(second, a, a->target, tsr_lane(word)))
            return false;
    return true;
}

void tsr_race_observe(tsr_clock_t **clock, const tsr_event_t *write, uintptr_t start, uintptr_t end)
{
    enum {
        BATCH = 256
    };
    const tsr_act_t *const act = &write->act;
    tsr_stamp_t stamps[BATCH + TSR_RACE_THREADS];
    size_t count = 0;
    stamps[count++] =
        (tsr_stamp_t){tsr_key(act->pe, act->thread, 0, TSR_ALL_TARGETS, TSR_COMPLETE), act->time};

    /* What a fence put before the write has been delivered to its target. */
    const tsr_clock_t *const known = write->clock;
    size_t i = tsr_clock_find(known, tsr_key(act->pe, 0, 0, TSR_ALL_TARGETS, 0));
    for (; act->flags & TSR_FENCED && known && i < known->count &&
           known->stamps[i].key >> TSR_KEY_PE == (uint64_t)act->pe && count <= TSR_RACE_THREADS;
         i++) {
        const tsr_stamp_t stamp = known->stamps[i];
        const unsigned thread = (stamp.key >> TSR_KEY_THREAD) % TSR_RACE_THREADS;
        if (stamp.key == tsr_key(act->pe, thread, act->context, TSR_ALL_TARGETS, TSR_IN_ORDER))
            stamps[count++] = (tsr_stamp_t){
                tsr_key(act->pe, thread, act->context, act->target, TSR_IN_ORDER), stamp.time};
    }
    tsr_clock_join(clock, write->clock);
    for (uintptr_t word = start - start % TSR_LANE_BYTES; act->flags & TSR_OPEN && word < end;
         word += TSR_LANE_BYTES) {
        if (count >= BATCH) {
            tsr_clock_add(clock, stamps, count);
            count = 0;
        }
        stamps[count++] = (tsr_stamp_t){
            tsr_key(act->pe, act->thread, act->context, act->target, tsr_lane(word)), act->time};
    }
    tsr_clock_add(clock, stamps, count);
}
