/* The one way in which the core calls extensions, which it does not name: an extension that is in
 * use listens to these events. A program that uses none pays one load for each. */
#ifndef OSHMEM_CORE_STATE_EVENTS_H
#define OSHMEM_CORE_STATE_EVENTS_H

#include "oshmem/core/state/state.h"

typedef enum tsr_event {
    TSR_EVENT_COLLECTIVE,   /* a collective begins */
    TSR_EVENT_BARRIER,      /* instead of that, one that completes the caller's communication */
    TSR_EVENT_TEAM_DESTROY, /* all its members are about to free a team */
    TSR_EVENT_LEAVE,        /* this PE is about to wait for the others to finalize */
    TSR_EVENT_STOP,         /* all have, and nothing is taken down yet. Listening ends with it */
} tsr_event_t;

typedef struct tsr_listener {
    /* `team` is NULL except for TSR_EVENT_TEAM_DESTROY. */
    void (*notify)(tsr_event_t event, const char *routine, tsr_group_t *team);
    struct tsr_listener *next;
} tsr_listener_t;

/* Once between a start and a stop of the library, from any thread. */
void tsr_listen(tsr_listener_t *listener);

extern TSR_HIDDEN _Atomic(tsr_listener_t *) tsr_listeners;

void tsr_announce_slow(tsr_event_t event, const char *routine, tsr_group_t *team);

TSR_INLINE void tsr_announce(tsr_event_t event, const char *routine, tsr_group_t *team)
{
    if (TSR_UNLIKELY(atomic_load_explicit(&tsr_listeners, memory_order_relaxed)))
        tsr_announce_slow(event, routine, team);
}

#endif
