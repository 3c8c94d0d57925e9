/* One checked call: buffers with guard bytes, late arrivals, and the report of a wrong result. */
#include "trial.h"

#include "cli.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    GUARD = 128,
    MARGINS = 2 * GUARD + 64, /* the guards, and a shift of up to 3 elements */
    STATIC_BYTES = 1 << 19,
    ROUGH_LIMIT = 256,
    DELAY_NS = 300000,
};

typedef struct buffer {
    const char *name;
    char *heap;
    char *statics;
    char *model; /* private: what the guards and the data between them must hold */
    char *data;  /* in this trial */
    size_t bytes;
} buffer_t;

static _Alignas(TSR_CACHE_LINE) char statics[2][STATIC_BYTES + MARGINS];
static buffer_t dest = {.name = "dest", .statics = statics[0]};
static buffer_t source = {.name = "source", .statics = statics[1]};

/* Other members read these two with one-sided operations, which no scoll component takes part in.
 */
static uint64_t arrival;
static uint64_t digests[ROUGH_LIMIT];

static trial_t rough_trials[ROUGH_LIMIT];
static size_t rough_count;
static uint64_t trial_count; /* in this scene */

void trials_start(size_t max_bytes)
{
    dest.heap = cli_buffer(max_bytes + MARGINS);
    source.heap = cli_buffer(max_bytes + MARGINS);
    dest.model = tsr_malloc(max_bytes + MARGINS);
    source.model = tsr_malloc(max_bytes + MARGINS);
}

void trials_stop(void)
{
    free(source.model);
    free(dest.model);
    shmem_free(source.heap);
    shmem_free(dest.heap);
}

static void describe(FILE *out, const scene_t *scene, const trial_t *trial)
{
    static const char *const operators[] = {"and", "or", "xor", "max", "min", "sum", "prod"};
    const call_t *const call = &trial->call;
    fprintf(out, "  call:      %s", tsr_coll_name(call->op));
    if (call->op == TSR_COLL_REDUCE)
        fprintf(out, " (%s)", operators[call->reduction]);
    if (call->op == TSR_COLL_SCAN)
        fprintf(out, " (%s)", call->exclusive ? "exclusive" : "inclusive");
    if (call->op == TSR_COLL_EXCHANGE)
        fprintf(out, " of up to %zu records a PE", call->count);
    else if (call->op != TSR_COLL_SYNC)
        fprintf(out, " of %zu %s, %s dest, %s", model_count(trial, scene->members.rank),
                type_name(call->type), trial->static_dest ? "static" : "heap",
                trial->in_place        ? "in place"
                : trial->static_source ? "static source"
                                       : "heap source");
    if (call->op == TSR_COLL_BROADCAST)
        fprintf(out, ", root %d", call->root);
    if (call->op == TSR_COLL_ALLTOALL)
        fprintf(out, ", dest stride %zu, source stride %zu", call->dest_stride,
                call->source_stride);
    fprintf(out, "\n  group:     %s of %d PEs, in which this PE is rank %d\n", scene->shape,
            scene->members.size, scene->members.rank);
    if (scene->candidate)
        fprintf(out, "  algorithm: %s %s\n", scene->candidate->module, scene->candidate->algorithm);
    else
        fputs("  algorithm: as selected; --mca scoll_base_verbose 10 shows which\n", out);
}

void trial_fail(const scene_t *scene, const trial_t *trial, const char *format, ...)
{
    /* One write, since several PEs may fail at once. */
    char text[2048] = "";
    char fault[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(fault, sizeof fault, format, arguments);
    va_end(arguments);
    FILE *const out = fmemopen(text, sizeof text, "w");
    if (out) {
        describe(out, scene, trial);
        fclose(out);
    }
    fprintf(stderr, "oshmem_verify: FAILED on PE %d: %s\n%s", shmem_my_pe(), fault, text);
    shmem_global_exit(1);
    abort();
}

/* Places the data, at an alignment that varies, and sets the model to this PE's filler. */
static void lay_out(buffer_t *buffer, bool is_static, size_t bytes, size_t shift, int filler)
{
    buffer->bytes = bytes;
    buffer->data = (is_static ? buffer->statics : buffer->heap) + GUARD + shift;
    memset(buffer->model, filler, bytes + 2 * GUARD);
}

static void fill(const buffer_t *buffer)
{
    memcpy(buffer->data - GUARD, buffer->model, buffer->bytes + 2 * GUARD);
}

static void check(const scene_t *scene, const trial_t *trial, const buffer_t *buffer)
{
    const size_t width = type_width(trial->call.type);
    const char *const want = buffer->model + GUARD;
    if (memcmp(buffer->data - GUARD, buffer->model, GUARD) != 0)
        trial_fail(scene, trial, "the call wrote before the start of %s.", buffer->name);
    if (memcmp(buffer->data + buffer->bytes, want + buffer->bytes, GUARD) != 0)
        trial_fail(scene, trial, "the call wrote past the end of %s.", buffer->name);
    if (memcmp(buffer->data, want, buffer->bytes) == 0)
        return;
    for (size_t at = 0; at < buffer->bytes; at += width) {
        if (memcmp(buffer->data + at, want + at, width) == 0 ||
            (buffer == &dest &&
             model_accepts(&scene->members, trial, buffer->data + at, want + at)))
            continue;
        char got_text[96];
        char want_text[96];
        model_print(trial, buffer->data + at, got_text, sizeof got_text);
        model_print(trial, want + at, want_text, sizeof want_text);
        trial_fail(scene, trial, "%s[%zu] is %s, expected %s.", buffer->name, at / width, got_text,
                   want_text);
    }
}

static void prepare(const members_t *members, trial_t *trial)
{
    const call_t *const call = &trial->call;
    const size_t width = type_width(call->type);
    const size_t block = call->count * width;
    const size_t dest_bytes = block * call_dest_blocks(members, call->op) * call->dest_stride;
    const size_t source_bytes = block * call_source_blocks(members, call->op) * call->source_stride;
    const int filler = 0x80 + members->rank % 64;
    trial->static_dest &= dest_bytes <= STATIC_BYTES;
    trial->static_source &= source_bytes <= STATIC_BYTES;

    lay_out(&dest, trial->static_dest, dest_bytes, trial->seed % 4 * width, filler);
    if (trial->in_place) {
        model_source(members, trial, dest.model + GUARD);
    } else {
        lay_out(&source, trial->static_source, source_bytes, trial->seed / 4 % 4 * width,
                filler + 64);
        model_source(members, trial, source.model + GUARD);
        fill(&source);
    }
    fill(&dest);
    model_dest(members, trial, dest.model + GUARD);
}

void trial_run(const scene_t *scene, const trial_t *planned, int late)
{
    const members_t *const members = &scene->members;
    const uint64_t stamp = scene->number << 32 | ++trial_count;
    trial_t trial = *planned;
    const tsr_coll_op_t op = trial.call.op;
    const bool watched = late >= 0 && (op == TSR_COLL_SYNC || op == TSR_COLL_REDUCE);

    /* The delay comes first: whoever touches these buffers too early meets the last trial's. */
    if (members->rank == late)
        nanosleep(&(struct timespec){.tv_nsec = DELAY_NS}, NULL);
    if (watched && members->rank == late) {
        shmem_uint64_atomic_set(&arrival, stamp, shmem_my_pe());
        shmem_quiet();
    }
    prepare(members, &trial);

    call_t call = trial.call;
    call.count = model_count(&trial, members->rank);
    const bool null = !trial.call.count && trial.seed >> 63;
    const char *const from = trial.in_place ? dest.data : source.data;
    const int status = call_make(members, &call, null ? NULL : dest.data, null ? NULL : from);
    if (status != 0)
        trial_fail(scene, &trial, "the call returned %d.", status);

    check(scene, &trial, &dest);
    if (!trial.in_place)
        check(scene, &trial, &source);
    if (watched && shmem_uint64_atomic_fetch(&arrival, members_pe(members, late)) < stamp)
        trial_fail(scene, &trial, "the call returned before rank %d had made it.", late);
    if (trial.rough && rough_count < ROUGH_LIMIT) {
        rough_trials[rough_count] = trial;
        digests[rough_count++] = model_digest(&trial, dest.data);
    }
}

void trials_compare(const scene_t *scene)
{
    const members_t *const members = &scene->members;
    const call_t sync = {.op = TSR_COLL_SYNC};
    if (rough_count) {
        uint64_t first[ROUGH_LIMIT];
        call_make(members, &sync, NULL, NULL);
        shmem_uint64_get(first, digests, rough_count, members_pe(members, 0));
        for (size_t i = 0; i < rough_count; i++)
            if (digests[i] != first[i])
                trial_fail(
                    scene, &rough_trials[i],
                    "the result's bits differ from rank 0's. All members must combine the same "
                    "operands in the same order.");
        call_make(members, &sync, NULL, NULL);
    }
    rough_count = 0;
    trial_count = 0;
}
