/* PE 0 sends PE 1 one message that the library never would. The headers are written out as words,
 * so that this also notices a change to what travels. */
#include <shmem.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <tessera/atomic.h>
#include <tessera/decode.h>

enum {
    PUT = 0,
    GET = 1,
    GOT = 2,
    FLUSH = 3,
    FLUSHED = 4,
    GROUP_DATA = 6,
    ATOMIC = TSR_AM_COMPONENTS,
    REFLECT = 60, /* answers with its header, to the handler that the payload names */
    ANSWER,
};

static atomic_int answers;

static void send(unsigned handler, const uint64_t *header, size_t words, uint64_t payload,
                 size_t bytes)
{
    tsr_am_send(tsr_default_ctx(), 1,
                &(tsr_am_t){handler, false, header, words * sizeof *header, &payload, bytes});
}

static void on_reflect(const tsr_am_t *message, const tsr_am_origin_t *origin)
{
    uint64_t handler;
    tsr_am_read_payload(message, origin, &handler, sizeof handler);
    origin->spml->reply(origin, &(tsr_am_t){(unsigned)handler, false, message->header,
                                            message->header_bytes, NULL, 0});
}

static void on_answer(const tsr_am_t *message, const tsr_am_origin_t *origin)
{
    tsr_ticket_t ticket;
    tsr_am_read_header(message, origin, &ticket, sizeof ticket);
    answers += *(const int *)tsr_ticket_claim(message, origin, ticket);
    tsr_ticket_end(ticket);
}

static void reflect_ticket(int pe, unsigned handler, int times)
{
    const int note = 7;
    const tsr_ticket_t ticket = tsr_ticket_issue(pe, ANSWER, &note, sizeof note);
    for (int i = 0; i < times; i++)
        send(REFLECT, &ticket, 1, handler, sizeof(uint64_t));
    for (tsr_wait_t wait = {0}; answers != note * times;)
        tsr_wait_step(&wait);
}

static uint64_t atomic(unsigned op, unsigned width)
{
    const uint32_t halves[] = {op, width};
    uint64_t word;
    memcpy(&word, halves, sizeof word);
    return word;
}

static void commit(const char *fault)
{
    int constants = TSR_SEGMENT_STATIC;
    while (!tsr_segment(constants)->read_only)
        constants++;
    const uint64_t huge = UINT64_C(1) << 63;
    const struct {
        const char *name;
        unsigned handler;
        size_t bytes, words;
        uint64_t header[5];
    } cases[] = {
        {"handler", 59, 0, 0, {0}},
        {"header", FLUSH, 0, 2, {0}},
        {"segment", PUT, 8, 1, {tsr_symm_make(999, 0)}},
        {"offset", PUT, 8, 1, {tsr_segment(TSR_SEGMENT_HEAP)->size - 4}},
        {"read_only", PUT, 8, 1, {tsr_symm_make(constants, 0)}},
        {"block", PUT, 8, 3, {0, 0, 8}},
        {"stride", GET, 0, 5, {0, 0, 8, 3, huge}},
        {"packed", GET, 0, 5, {0, 0, 8, 4096, 16}},
        {"long", GET, 0, 5, {0, 0, 1 << 20, 1, 1 << 20}},
        {"operation", ATOMIC, 0, 4, {atomic(8, 8)}},
        {"width", ATOMIC, 0, 4, {atomic(TSR_AMO_ADD, 2)}},
        {"alignment", ATOMIC, 0, 4, {atomic(TSR_AMO_ADD, 8), 4}},
        {"address", GOT, 8, 1, {(uintptr_t)&answers}},
        {"piece", GROUP_DATA, 8, 2, {5, 8}},
        {"as_reply", REFLECT, 8, 1, {0}}, /* the payload is FLUSH */
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        if (strcmp(fault, cases[i].name) == 0)
            send(cases[i].handler, cases[i].header, cases[i].words, FLUSH, cases[i].bytes);
    reflect_ticket(strcmp(fault, "other_pe") != 0, strcmp(fault, "other_kind") ? ANSWER : FLUSHED,
                   strcmp(fault, "twice") ? 1 : 2);
}

int main(int argc, char **argv)
{
    shmem_init();
    tsr_am_register_request(REFLECT, "reflect", on_reflect);
    tsr_am_register_reply(ANSWER, "answer", on_answer);
    shmem_barrier_all();
    if (shmem_my_pe() == 0)
        commit(argc > 1 ? argv[1] : "");
    shmem_barrier_all();
    shmem_finalize();
    return 0;
}
