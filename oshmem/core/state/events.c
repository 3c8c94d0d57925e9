#include "oshmem/core/state/events.h"

_Atomic(tsr_listener_t *) tsr_listeners;

void tsr_listen(tsr_listener_t *listener)
{
    listener->next = atomic_load_explicit(&tsr_listeners, memory_order_relaxed);
    while (!atomic_compare_exchange_weak(&tsr_listeners, &listener->next, listener))
        continue;
}

void tsr_announce_slow(tsr_event_t event, const char *routine, tsr_group_t *team)
{
    /* Pairs with the exchange in tsr_listen, which ends an extension's start. */
    for (const tsr_listener_t *listener =
             atomic_load_explicit(&tsr_listeners, memory_order_acquire);
         listener; listener = listener->next)
        listener->notify(event, routine, team);
    if (event == TSR_EVENT_STOP)
        tsr_listeners = NULL;
}
