/* The input as steps of PE 0 of four, whose transport is a mirror: what it sends to a PE waits on
 * the wire, and comes back as from that PE. So real requests and replies reach the real handlers.
 * A step starts an operation, delivers the wire's first message, or alters or forges that message
 * in any way. An operation that waits runs the next steps meanwhile, as other threads would.
 *
 * Messages, segments and destinations are blocks of their exact size, for AddressSanitizer to
 * guard, and a blocking operation's destination is freed on its return. Within a destination, a
 * byte may be written once, by the right PE, unless it lies between blocks. If no step has
 * interfered with the wire, nothing may be refused. */
#include "fuzz.h"
#include "mca/spml/base/private.h"
#include "oshmem/core/group/group.h"
#include "oshmem/core/rma/context.h"
#include "oshmem/ext/am/private.h"
#include "oshmem/tools/check/private.h"

#include <assert.h>
#include <semaphore.h>
#include <stdarg.h>
#include <tessera/atomic.h>

enum {
    PES = 4,
    MAPPED_PE = 3,
    HEAP = 50000,
    PAYLOAD = 20000,
    TICKETS = 8, /* few enough to run out */
    DEPTH_MAX = 4,
    DESTS_MAX = 16,
    UNWRITTEN = 0x5a,
};

typedef struct packet {
    struct packet *next;
    int pe;
    bool is_reply;
    tsr_am_t message;
} packet_t;

typedef struct dest {
    char *memory; /* NULL if the entry is free */
    char *before;
    size_t bytes, block, stride;
    int pe;
} dest_t;

static const uint8_t *input, *input_end;
static bool interfered;
static packet_t *wire;
static bool may_reply;
static dest_t dests[DESTS_MAX];
static int depth;
static tsr_ctx_t contexts[DEPTH_MAX];
static atomic_int flushes;
static uint64_t meetings, now;
static const char constants[HEAP] = {1, 2, 3};

static uint64_t take(size_t bytes)
{
    uint64_t value = 0;
    for (size_t i = 0; i < bytes && input < input_end; i++)
        value |= (uint64_t)*input++ << 8 * i;
    return value;
}

/* The transport. */

static void *resized(const void *old, size_t old_bytes, size_t bytes)
{
    void *const copy = bytes ? calloc(1, bytes) : NULL;
    if (old_bytes && bytes)
        memcpy(copy, old, tsr_min(old_bytes, bytes));
    return copy;
}

static packet_t *new_packet(int pe, bool is_reply, const tsr_am_t *message)
{
    packet_t *const packet = malloc(sizeof *packet);
    *packet = (packet_t){NULL, pe, is_reply, *message};
    packet->message.header = resized(message->header, message->header_bytes, message->header_bytes);
    packet->message.payload =
        resized(message->payload, message->payload_bytes, message->payload_bytes);
    return packet;
}

static void append(int pe, bool is_reply, const tsr_am_t *message)
{
    assert(pe >= 0 && pe < PES);
    assert(message->header_bytes <= TSR_AM_HEADER_MAX && message->payload_bytes <= PAYLOAD);
    packet_t **end = &wire;
    while (*end)
        end = &(*end)->next;
    *end = new_packet(pe, is_reply, message);
}

static void drop(void)
{
    packet_t *const packet = wire;
    wire = packet->next;
    free((void *)packet->message.header);
    free((void *)packet->message.payload);
    free(packet);
}

static void send(void *ctx, int pe, const tsr_am_t *message)
{
    (void)ctx;
    append(pe, false, message);
}

static void reply(const tsr_am_origin_t *origin, const tsr_am_t *message)
{
    assert(may_reply);
    append(origin->pe, true, message);
}

static const tsr_spml_t mirror = {.max_payload = PAYLOAD, .send = send, .reply = reply};

/* Destinations. */

static dest_t *new_dest(size_t block, size_t count, size_t stride, int pe)
{
    for (dest_t *dest = dests; dest < dests + DESTS_MAX; dest++)
        if (!dest->memory) {
            const size_t bytes = (count - 1) * stride + block;
            *dest = (dest_t){malloc(bytes), malloc(bytes), bytes, block, stride, pe};
            memset(dest->memory, UNWRITTEN, bytes);
            return dest;
        }
    return NULL;
}

static void free_dest(dest_t *dest)
{
    free(dest->memory);
    free(dest->before);
    *dest = (dest_t){0};
}

#ifdef __clang__
__attribute__((no_sanitize("coverage", "address", "undefined"), noinline))
#endif
static void
check_writes(const dest_t *dest, int from)
{
    for (size_t start = 0; start < dest->bytes; start += dest->stride)
        for (size_t i = start; i < start + dest->stride && i < dest->bytes; i++)
            assert(dest->memory[i] == dest->before[i] ||
                   (from == dest->pe && i - start < dest->block && dest->before[i] == UNWRITTEN));
}

static void deliver(void)
{
    for (dest_t *dest = dests; dest < dests + DESTS_MAX; dest++)
        if (dest->memory)
            memcpy(dest->before, dest->memory, dest->bytes);
    const tsr_am_origin_t origin = {wire->pe, &mirror, NULL};
    may_reply = !wire->is_reply;
    (wire->is_reply ? tsr_am_deliver_reply : tsr_am_deliver)(&wire->message, &origin);
    may_reply = false;
    for (const dest_t *dest = dests; dest < dests + DESTS_MAX; dest++)
        if (dest->memory && memcmp(dest->before, dest->memory, dest->bytes) != 0)
            check_writes(dest, origin.pe);
}

/* Operations. `nbi` leaves the destination until the end. */

static void put(tsr_ctx_t *ctx, int pe, size_t size, bool strided)
{
    const tsr_symm_t place = tsr_symm_make(TSR_SEGMENT_HEAP, 16);
    if (strided)
        tsr_spml_put_strided(ctx, place, constants, &(tsr_strides_t){4, size / 8 + 1, 8, 4}, pe);
    else
        tsr_spml_put(ctx, place, constants, size, pe, false);
}

static void get(tsr_ctx_t *ctx, int pe, size_t size, bool nbi)
{
    dest_t *const dest = new_dest(size, 1, size, pe);
    if (!dest)
        return;
    tsr_spml_get(ctx, dest->memory, tsr_symm_make(TSR_SEGMENT_STATIC + 1, 0), size, pe, nbi);
    if (!nbi)
        free_dest(dest);
}

static void get_strided(tsr_ctx_t *ctx, int pe, size_t size)
{
    const tsr_strides_t strides = {4, size / 8 + 1, 6, 8};
    dest_t *const dest = new_dest(strides.block, strides.count, (size_t)strides.dest_stride, pe);
    if (!dest)
        return;
    tsr_spml_get_strided(ctx, dest->memory, tsr_symm_make(TSR_SEGMENT_HEAP, 0), &strides, pe);
    free_dest(dest);
}

static void atomic(tsr_ctx_t *ctx, int pe, size_t choice)
{
    const tsr_atomic_t *const table = tsr_component.table;
    const tsr_amo_t amo = {.op = (tsr_amo_op_t)(choice % 8),
                           .width = choice & 8 ? 4 : 8,
                           .target = tsr_symm_make(TSR_SEGMENT_STATIC, 8),
                           .value = choice};
    dest_t *const dest = choice & 16 ? new_dest(amo.width, 1, amo.width, pe) : NULL;
    if (dest)
        table->fetch_nbi(ctx, &amo, pe, dest->memory);
    else if (choice & 32)
        table->fetch(ctx, &amo, pe);
    else
        table->post(ctx, &amo, pe);
}

static void exchange(int pe, size_t size, bool symmetric)
{
    tsr_core_group_t group = {.group = {.size = PES, .stride = 1}, .key.id = (uint64_t)depth};
    dest_t *const dest = new_dest(size, 1, size, pe);
    if (!dest)
        return;
    tsr_group_sendrecv(&group.group, pe, constants, size, pe,
                       symmetric ? tsr_state.segments[TSR_SEGMENT_HEAP].base : dest->memory, size);
    free_dest(dest);
}

/* This PE is both members: the leader, which does not wait, and then the other. */
static void meet(int pe, bool waits)
{
    const tsr_call_t call = {.routine = "shmem_sync"};
    const tsr_meeting_t meeting = {"sync", "", "", 1};
    tsr_stream_t leader = {.id = ++meetings, .leader = pe, .size = 2};
    tsr_stream_t member = {.id = meetings, .leader = pe, .rank = 1, .size = 2};
    tsr_chk_post(&call, &leader, &meeting, 0);
    if (waits)
        tsr_chk_meet(&call, &member, &meeting);
    else
        tsr_chk_post(&call, &member, &meeting, meetings);
}

static void operate(int letter)
{
    const int pe = 1 + (int)(take(1) % (PES - 1));
    const size_t size = 1 + take(2) % (HEAP - 32);
    if (depth == DEPTH_MAX)
        return;
    tsr_ctx_t *const ctx = &contexts[depth++];
    switch (letter) {
    case 'P':
    case 'S':
        put(ctx, pe, size, letter == 'S');
        break;
    case 'G':
    case 'N':
        get(ctx, pe, size, letter == 'N');
        break;
    case 'I':
        get_strided(ctx, pe, size);
        break;
    case 'A':
        atomic(ctx, pe, size - 1);
        break;
    case 'F':
        tsr_spml_flush_nbi(ctx, pe, &flushes);
        break;
    case 'Q':
        tsr_spml_quiet(ctx);
        break;
    case 'E':
    case 'H':
        exchange(pe, size, letter == 'H');
        break;
    case 'R':
        tsr_amx_send_request(tsr_amx_peer(pe), 0, constants, size - 1);
        break;
    case 'T':
        tsr_amx_send_status(tsr_amx_peer(pe));
        break;
    case 'M':
        meet(pe, size % 2);
        break;
    case 'V':
        tsr_chk_review_meetings();
        break;
    case 'D':
        interfered = true; /* the mirror makes probes come from others than PE 0 */
        tsr_chk_seek_deadlock();
        break;
    default:
        break;
    }
    depth--;
}

/* Interference with the wire's first message. */

static void resize(const void **part, size_t *bytes, size_t new_bytes)
{
    void *const copy = resized(*part, *bytes, new_bytes);
    free((void *)*part);
    *part = copy;
    *bytes = new_bytes;
}

static void overwrite(const void *part, size_t bytes, size_t width)
{
    const size_t index = take(1);
    const uint64_t value = take(width);
    if (bytes >= width)
        memcpy((char *)part + index % (bytes / width) * width, &value, width);
}

static void interfere(int letter)
{
    interfered = true;
    if (letter == 'n' || !wire) {
        packet_t *const packet = new_packet(1, false, &(tsr_am_t){0});
        packet->next = wire;
        wire = packet;
    }
    tsr_am_t *const message = &wire->message;
    switch (letter) {
    case 'c':
        deliver();
        break;
    case 'l':
        if (message->payload_bytes <= PAYLOAD)
            append(wire->pe, wire->is_reply, message);
        drop();
        break;
    case 'x':
        drop();
        break;
    case 'f':
        wire->pe = (int)(take(1) % PES);
        break;
    case 'r':
        wire->is_reply = !wire->is_reply;
        break;
    case 'i':
        message->handler = (unsigned)take(1);
        break;
    case 'h':
        resize(&message->header, &message->header_bytes, take(1) % (TSR_AM_HEADER_MAX + 1));
        break;
    case 'p':
        resize(&message->payload, &message->payload_bytes, take(2));
        break;
    case 'b':
    case 'w':
        overwrite(message->header, message->header_bytes, letter == 'w' ? 8 : 1);
        break;
    case 'y':
    case 'z':
        overwrite(message->payload, message->payload_bytes, letter == 'z' ? 8 : 1);
        break;
    default:
        break;
    }
}

/* A run ends while the waiting operations, whose records are on the stack, are still there. */
static _Noreturn void end_run(void)
{
    tsr_chk_answer_names();
    tsr_chk_forget_meetings();
    tsr_group_messages_stop();
    for (tsr_amx_peer_t *peer = tsr_amx.newest; peer; peer = peer->older) {
        free(peer->partial);
        while (peer->backlog.first)
            free(tsr_amx_pop(&peer->backlog));
        for (int lane = 0; lane < TSR_AMX_LANES; lane++)
            while (peer->arrived[lane].first)
                free(tsr_amx_pop(&peer->arrived[lane]));
    }
    tsr_amx_tables_free();
    tsr_tickets_close();
    tsr_am_unregister_all();
    while (wire)
        drop();
    for (dest_t *dest = dests; dest < dests + DESTS_MAX; dest++)
        free_dest(dest);
    fuzz_exit(1);
}

/* Capitals are operations, and small letters interfere. A dot delivers one message, and a star all.
 */
static void step(void)
{
    if (input == input_end)
        end_run();
    const int letter = (int)take(1);
    if (letter >= 'A' && letter <= 'Z')
        operate(letter);
    else if (letter >= 'a' && letter <= 'z')
        interfere(letter);
    for (bool more = letter == '.' || letter == '*'; more && wire; more = letter == '*') {
        deliver();
        drop();
    }
}

static void add_segment(char *base, size_t size, bool read_only)
{
    char **const mapped = calloc(PES, sizeof *mapped);
    mapped[0] = base;
    tsr_state.segments[tsr_state.segment_count++] =
        (tsr_segment_t){base, size, mapped, 0, 0, read_only};
}

static void make_job(void)
{
    static uint8_t owners[PES];
    tsr_state.job.npes = PES;
    add_segment(calloc(1, HEAP), HEAP, false);
    add_segment(calloc(1, 4096), 4096, false);
    add_segment(calloc(1, 100), 100, false);
    add_segment((char *)constants, sizeof constants, true);
    tsr_state.segments[TSR_SEGMENT_HEAP].mapped[MAPPED_PE] = calloc(1, HEAP);
    tsr_spml_base = (tsr_spml_base_t){.job = &tsr_state.job,
                                      .segments = tsr_state.segments,
                                      .count = 1,
                                      .tables = {&mirror},
                                      .owner = owners};
}

static void run(const char *unused)
{
    (void)unused;
    interfered = false;
    depth = 0;
    meetings = 0;
    memset(contexts, 0, sizeof contexts);
    tsr_default_context = (tsr_context_t){0};
    tsr_amx = (tsr_amx_t){PTHREAD_MUTEX_INITIALIZER, .peers = calloc(PES, sizeof *tsr_amx.peers)};

    tsr_tickets_open(TICKETS);
    tsr_spml_register_completion();
    tsr_spml_register_transfers();
    tsr_component.open();
    tsr_group_messages_start();
    tsr_amx_listen();
    tsr_chk_deadlock_start();
    tsr_chk_listen();
    for (;;)
        step();
}

void fuzz_target(const char *path, const char *text)
{
    static uint8_t steps[256];
    FILE *const file = fopen(path, "r");
    input = steps;
    input_end = steps + fread(steps, 1, sizeof steps, file);
    fclose(file);
    if (!tsr_state.segment_count)
        make_job();
    fuzz_accepts(run, text);
}

/* The rest of the library, as far as the code under test calls it. */

tsr_state_t tsr_state;
tsr_spml_base_t tsr_spml_base;
tsr_context_t tsr_default_context;
_Thread_local tsr_amx_thread_t tsr_amx_thread;

void tsr_fatal(const char *where, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "%s: ", where ? where : "tessera");
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    assert(interfered);
    end_run();
}

void *tsr_malloc(size_t bytes)
{
    if (bytes > 1 << 20)
        tsr_fatal(NULL, "out of memory.");
    return malloc(bytes);
}

void *tsr_calloc(size_t count, size_t size)
{
    return calloc(count, size);
}

uint64_t tsr_now(void)
{
    return now += 400 * TSR_MILLISECOND;
}

void tsr_wait_step(tsr_wait_t *wait)
{
    (void)wait;
    step();
}

void tsr_wait_idle(tsr_wait_t *wait)
{
    tsr_wait_step(wait);
}

void tsr_wake(int pe)
{
    (void)pe;
}

const tsr_job_t *tsr_job(void)
{
    return &tsr_state.job;
}

const tsr_segment_t *tsr_segment(int index)
{
    return &tsr_state.segments[index];
}

const tsr_spml_t *tsr_spml_of(int pe)
{
    assert(pe >= 0 && pe < PES);
    return &mirror;
}

tsr_ctx_t *tsr_default_ctx(void)
{
    return &tsr_default_context.routes;
}

bool tsr_same_program(int pe)
{
    (void)pe;
    return true;
}

void tsr_put(tsr_symm_t dest, const void *source, size_t bytes, int pe)
{
    memcpy(tsr_symm_ptr(dest, pe), source, bytes);
}

void tsr_quiet(void)
{
}

bool tsr_amx_rings_accept(tsr_amx_peer_t *peer, tsr_symm_t place)
{
    (void)peer, (void)place;
    return false;
}

/* What dispatch would use as an index, or wait for. */
void tsr_amx_schedule(tsr_amx_peer_t *peer)
{
    for (int lane = 0; lane < TSR_AMX_LANES; lane++) {
        const tsr_amx_message_t *const last = peer->arrived[lane].last;
        assert(!last || (last->label.lane == lane && last->label.account < TSR_AMX_ACCOUNTS));
        assert(peer->acknowledged[lane] <= peer->sent[lane]);
    }
}

int fuzz_no_sleep(sem_t *semaphore, clockid_t clock, const struct timespec *until)
{
    (void)semaphore, (void)clock, (void)until;
    return 0;
}

void tsr_symbols_name(void *const *returns, size_t count, tsr_symbol_t *names)
{
    (void)returns;
    memset(names, 0, count * sizeof *names);
}

void *tsr_chk_resolve(void *_Atomic *found, const char *name)
{
    (void)found, (void)name;
    return (void *)tsr_quiet;
}

void tsr_chk_matched(uint64_t serial)
{
    (void)serial;
}

void tsr_chk_block(const tsr_blockage_t *blockage)
{
    (void)blockage;
}

void tsr_chk_unblock(void)
{
}

bool tsr_chk_in_handler(void)
{
    return false;
}

bool tsr_chk_all_blocked(void)
{
    return true;
}

tsr_survey_t tsr_chk_survey(void)
{
    return (tsr_survey_t){.blocked = true, .looked = true};
}

void tsr_chk_each_context(void (*visit)(tsr_context_record_t *, const tsr_call_t *),
                          const tsr_call_t *call)
{
    (void)visit, (void)call;
}

size_t tsr_chk_list_blocked(tsr_party_t *parties, size_t room)
{
    (void)room;
    *parties = (tsr_party_t){.claim = TSR_WANTS};
    return 1;
}

size_t tsr_chk_list_held(tsr_party_t *parties, size_t room)
{
    (void)room;
    *parties = (tsr_party_t){.claim = TSR_HOLDS};
    return 1;
}

static void complete_nothing(void)
{
}

/* The checker looks up only routines that complete operations. */
void *tsr_resolve(void *_Atomic *found, const char *name)
{
    assert(strstr(name, "quiet"));
    *found = (void *)complete_nothing;
    return (void *)complete_nothing;
}

/* The race detector is left out. */
void tsr_race_on_request(const tsr_am_t *message, const tsr_am_origin_t *origin)
{
    tsr_am_refuse(message, origin, "a question about races");
}

void tsr_race_on_reply(const tsr_am_t *message, const tsr_am_origin_t *origin)
{
    tsr_race_on_request(message, origin);
}
