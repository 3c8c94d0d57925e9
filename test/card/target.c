/* What the card does with an arrival. As under relaxed PCIe ordering, what it writes stays on its
 * way to memory for a while, unless a read from the same endpoint pushes it in. */
#include "private.h"

#include <stdlib.h>
#include <string.h>

static card_frame_t *posted; /* oldest first */
static card_frame_t **end = &posted;

static void post(card_frame_t *frame)
{
    static uint64_t latest;
    frame->due = tsr_driver.ordered ? tsr_max(latest, card_delay()) : card_delay();
    latest = frame->due;
    *end = frame;
    end = &frame->next;
}

/* Nothing says that the bytes of a put arrive from first to last. A word arrives whole. */
static void write_backwards(const card_frame_t *frame)
{
    char *const dest = (char *)(uintptr_t)frame->header.address;
    for (size_t left = frame->header.bytes; left > 0;) {
        const size_t part = tsr_min(left, ((uintptr_t)dest + left - 1) % 64 + 1);
        left -= part;
        tsr_copy(dest + left, frame->data + left, part);
        atomic_thread_fence(memory_order_seq_cst);
    }
}

static bool has_sender(const card_header_t *write, const card_header_t *access)
{
    return memcmp(&write->from, &access->from, sizeof write->from) == 0;
}

/* The card itself always sees the result of its latest atomic. */
static bool is_operand(const card_header_t *write, const card_header_t *access)
{
    return write->kind == CARD_ATOMIC && write->address < access->address + access->bytes &&
           access->address < write->address + write->bytes;
}

/* Writes what is due, and what must come before `access`, which may be NULL. */
static uint64_t settle(uint64_t now, const card_header_t *access, bool pushes)
{
    uint64_t next = UINT64_MAX;
    end = &posted;
    for (card_frame_t *frame; (frame = *end);) {
        const card_header_t *const write = &frame->header;
        if (frame->due > now &&
            !(access && (is_operand(write, access) || (pushes && has_sender(write, access))))) {
            next = tsr_min(next, frame->due);
            end = &frame->next;
            continue;
        }
        write_backwards(frame);
        *end = frame->next;
        free(frame);
    }
    return next;
}

uint64_t card_settle(uint64_t now)
{
    return settle(now, NULL, false);
}

/* The processor may change the word between this read and the write, and its change is lost. */
static void do_atomic(const card_header_t *header)
{
    const tsr_amo_t *const amo = &header->amo;
    uint64_t word = 0;
    tsr_copy(&word, (const void *)(uintptr_t)header->address, amo->width);
    const uint64_t earlier = word;
    if (header->fetch)
        card_send_answer(card_frame(header, &earlier, amo->width));
    tsr_amo_apply(&word, amo->width, amo->op, amo->value, amo->compare);
    if (word != earlier)
        post(card_frame(header, &word, amo->width));
}

void card_serve(card_frame_t *frame)
{
    const card_header_t *const header = &frame->header;
    const card_kind_t kind = header->kind;
    if (kind < CARD_FLUSH)
        card_require_registered(header->key, header->address, header->bytes, "a peer's target");
    if (kind == CARD_PUT) {
        post(frame);
        return;
    }
    const bool pushes =
        kind == CARD_GET || (kind == CARD_FLUSH ? tsr_driver.flush_is_visible : tsr_driver.ordered);
    if (tsr_driver.ordered && pushes)
        card_settle(UINT64_MAX);
    else if (pushes || kind == CARD_ATOMIC)
        settle(0, header, pushes);

    if (kind == CARD_MESSAGE) {
        tsr_driver_worker_t *const worker = card.workers[header->to.worker];
        frame->next = worker->inbox;
        worker->inbox = frame;
        return;
    }
    if (kind == CARD_ATOMIC)
        do_atomic(header);
    else
        card_send_answer(
            card_frame(header, (const void *)(uintptr_t)header->address, header->bytes));
    free(frame);
}
