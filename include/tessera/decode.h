/* Tessera SDK: what an active message's handler needs in order to trust nothing that arrives.
 *
 * No message carries an address. A request names memory by a tsr_symm_t, which tsr_am_place checks.
 * A reply names its operation by a ticket, and the addresses stay with the requester.
 *
 * A transport vouches for origin->pe, and that header and payload are as long as the message says.
 * The sender is a member of the job, so a message that fails a check ends the job. */
#ifndef TESSERA_DECODE_H
#define TESSERA_DECODE_H

#include <tessera/framework/spml.h>

/* tsr_am_register, with a name for error messages that lasts as long as the component. A request's
 * handler never gets a message that came as a reply, so it may always answer. */
TSR_EXPORT void tsr_am_register_request(unsigned id, const char *name, tsr_am_handler_t *handler);
TSR_EXPORT void tsr_am_register_reply(unsigned id, const char *name, tsr_am_handler_t *handler);

/* For transports: tsr_am_deliver, for a message that was sent by `reply`. */
TSR_EXPORT void tsr_am_deliver_reply(const tsr_am_t *message, const tsr_am_origin_t *origin);

/* Ends the job, naming the sender and the handler. The text gives the value at fault. */
TSR_EXPORT _Noreturn void tsr_am_refuse(const tsr_am_t *message, const tsr_am_origin_t *origin,
                                        const char *format, ...) TSR_PRINTF(3, 4)
    __attribute__((cold));

/* Copy out a header or a payload that must have exactly `bytes`, which is not 0. */
static inline void tsr_am_read_header(const tsr_am_t *message, const tsr_am_origin_t *origin,
                                      void *header, size_t bytes)
{
    if (TSR_UNLIKELY(message->header_bytes != bytes))
        tsr_am_refuse(message, origin, "a header of %zu bytes, not %zu", message->header_bytes,
                      bytes);
    __builtin_memcpy(header, message->header, bytes);
}

static inline void tsr_am_read_payload(const tsr_am_t *message, const tsr_am_origin_t *origin,
                                       void *payload, size_t bytes)
{
    if (TSR_UNLIKELY(message->payload_bytes != bytes))
        tsr_am_refuse(message, origin, "a payload of %zu bytes, not %zu", message->payload_bytes,
                      bytes);
    __builtin_memcpy(payload, message->payload, bytes);
}

/* This PE's copy of an extent, which must lie within one segment that allows the access. */
TSR_EXPORT void *tsr_am_place(const tsr_am_t *message, const tsr_am_origin_t *origin,
                              tsr_symm_t place, size_t bytes, tsr_access_t access);

/* Stands for an operation that awaits a message. It travels in the request and comes back. */
typedef uint64_t tsr_ticket_t;

enum {
    TSR_TICKET_NOTE_MAX = 48
};

/* Keeps a copy of `note` until `pe` sends the ticket to `handler`.
 *
 * A PE has a fixed number of tickets. While all are out this waits, and drives the transports, so
 * it is not for handlers. A ticket whose return depends on what the peer's program does would
 * starve the others: a thread may have only one such. */
TSR_EXPORT tsr_ticket_t tsr_ticket_issue(int pe, unsigned handler, const void *note, size_t bytes);

/* For the handler. Refuses a ticket that is not out, or is for another PE or handler. Otherwise it
 * returns the note, aligned for a pointer, which is this handler's alone until it calls one of the
 * next two: to end the ticket, or to await another message with it. */
TSR_EXPORT void *tsr_ticket_claim(const tsr_am_t *message, const tsr_am_origin_t *origin,
                                  tsr_ticket_t ticket);
TSR_EXPORT void tsr_ticket_end(tsr_ticket_t ticket);
TSR_EXPORT void tsr_ticket_keep(tsr_ticket_t ticket);

#endif
