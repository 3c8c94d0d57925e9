/* Takes an active message to its handler, and refuses what no correct PE would send. */
#include "mca/spml/base/private.h"

#include <stdarg.h>
#include <stdio.h>

typedef struct registration {
    tsr_am_handler_t *handler;
    const char *name;
    bool is_request;
} registration_t;

static registration_t registered[TSR_AM_HANDLERS];

static void add(unsigned id, registration_t registration)
{
    if (id >= TSR_AM_HANDLERS || registered[id].handler)
        tsr_fatal("tsr_am_register", "the handler id %u is taken or out of range.", id);
    registered[id] = registration;
}

void tsr_am_register(unsigned id, tsr_am_handler_t *handler)
{
    add(id, (registration_t){handler, "unnamed", false});
}

void tsr_am_register_request(unsigned id, const char *name, tsr_am_handler_t *handler)
{
    add(id, (registration_t){handler, name, true});
}

void tsr_am_register_reply(unsigned id, const char *name, tsr_am_handler_t *handler)
{
    add(id, (registration_t){handler, name, false});
}

void tsr_am_unregister_all(void)
{
    memset(registered, 0, sizeof registered);
}

static const registration_t *find(const tsr_am_t *message, const tsr_am_origin_t *origin)
{
    if (TSR_UNLIKELY(message->handler >= TSR_AM_HANDLERS || !registered[message->handler].handler))
        tsr_fatal("spml", "PE %d sent a message for handler %u, which this PE does not have.",
                  origin->pe, message->handler);
    return &registered[message->handler];
}

void tsr_am_deliver(const tsr_am_t *message, const tsr_am_origin_t *origin)
{
    find(message, origin)->handler(message, origin);
    tsr_wake(tsr_spml_base.job->pe);
}

void tsr_am_deliver_reply(const tsr_am_t *message, const tsr_am_origin_t *origin)
{
    if (TSR_UNLIKELY(find(message, origin)->is_request))
        tsr_am_refuse(message, origin, "a request in place of a reply");
    tsr_am_deliver(message, origin);
}

void tsr_am_refuse(const tsr_am_t *message, const tsr_am_origin_t *origin, const char *format, ...)
{
    char fault[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(fault, sizeof fault, format, arguments);
    va_end(arguments);
    tsr_fatal("spml",
              "PE %d sent a bad message to handler %u (%s): %s.\n"
              "Check that all PEs run one build of Tessera, and look for a stray store on PE %d.",
              origin->pe, message->handler, find(message, origin)->name, fault, origin->pe);
}

void *tsr_am_place(const tsr_am_t *message, const tsr_am_origin_t *origin, tsr_symm_t place,
                   size_t bytes, tsr_access_t access)
{
    const int index = tsr_symm_segment(place);
    const size_t offset = tsr_symm_offset(place);
    if (TSR_UNLIKELY(index >= TSR_SEGMENTS_MAX || !tsr_spml_base.segments[index].base))
        tsr_am_refuse(message, origin, "segment %d, which this PE does not have", index);
    const tsr_segment_t *const segment = &tsr_spml_base.segments[index];
    /* Start-up lowers the heap's size to the job's least while messages flow. Either value will do:
     * that much is mapped, and no correct PE goes beyond the lower. */
    const size_t size = __atomic_load_n(&segment->size, __ATOMIC_RELAXED);
    if (TSR_UNLIKELY(offset > size || bytes > size - offset))
        tsr_am_refuse(message, origin, "%zu bytes at offset %zu of segment %d, which has %zu",
                      bytes, offset, index, size);
    if (TSR_UNLIKELY(access == TSR_WRITE && segment->read_only))
        tsr_am_refuse(message, origin, "a write to segment %d, which is read-only", index);
    return segment->base + offset;
}
