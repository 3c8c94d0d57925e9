/* What a PE must see once it has seen a flag. Each PE sends to the next and looks at what the one
 * before has sent. The sizes differ, so that data and flag take the same route or different ones.
 */
#include "checks.h"
#include "harness.h"

#include <stdlib.h>

static const size_t sizes[] = {8, 200, 4000, 20000, 128 * KIB};

typedef struct mailbox {
    uint64_t flag, witness_flag;
    uint64_t data[128 * KIB / sizeof(uint64_t)];
} mailbox_t;

typedef struct trial {
    mailbox_t *box;
    const void *source;
    size_t bytes;
    uint64_t serial;
    unsigned variant;
} trial_t;

static void run_trials(mailbox_t *box, unsigned variants, void (*run)(const trial_t *))
{
    void *const source = allocate(sizeof box->data);
    for (size_t i = 0; i < variants * COUNT(sizes); i++) {
        const trial_t trial = {box, source, sizes[i / variants], new_serial(), i % variants};
        fill(source, trial.bytes, trial.serial, ring.me);
        box->flag = box->witness_flag = 0;
        shmem_barrier_all();
        run(&trial);
        shmem_barrier_all();
    }
    free(source);
}

static void signal_trial(const trial_t *trial)
{
    mailbox_t *const box = trial->box;
    if (trial->variant == 0)
        shmem_putmem_signal(box->data, trial->source, trial->bytes, &box->flag, trial->serial,
                            SHMEM_SIGNAL_SET, ring.to);
    else
        shmem_putmem_signal_nbi(box->data, trial->source, trial->bytes, &box->flag, trial->serial,
                                SHMEM_SIGNAL_ADD, ring.to);
    const uint64_t signal = shmem_signal_wait_until(&box->flag, SHMEM_CMP_NE, 0);
    expect_data(trial->variant ? "at its signal, shmem_putmem_signal_nbi"
                               : "at its signal, shmem_putmem_signal",
                box->data, trial->bytes, trial->serial, ring.from);
    expect_value("the signal", signal, trial->serial, ring.from);
}

static void signals(void *area, const char *memory)
{
    mailbox_t *const box = area;
    step("on %s", memory);
    run_trials(box, 2, signal_trial);

    shmem_signal_set(&box->witness_flag, 40, ring.to);
    shmem_barrier_all();
    shmem_signal_add(&box->witness_flag, 2, ring.to);
    shmem_barrier_all();
    expect_value("shmem_signal_set and shmem_signal_add", shmem_signal_fetch(&box->witness_flag),
                 42, ring.from);
}

void check_signals(void)
{
    on_heap_and_statics(signals);
}

/* The last word is written twice with a fence between, and the second value must stay. */
static void fence_trial(const trial_t *trial)
{
    mailbox_t *const box = trial->box;
    uint64_t *const last = &box->data[trial->bytes / sizeof *last - 1];
    shmem_putmem_nbi(box->data, trial->source, trial->bytes, ring.to);
    shmem_fence();
    shmem_uint64_p(last, trial->serial, ring.to);
    shmem_fence();
    if (trial->variant == 0)
        shmem_uint64_p(&box->flag, 1, ring.to);
    else
        shmem_uint64_atomic_inc(&box->flag, ring.to);

    shmem_uint64_wait_until(&box->flag, SHMEM_CMP_NE, 0);
    expect_value("a word that was put again after a fence", *last, trial->serial, ring.from);
    expect_data(trial->variant ? "before a fence and an atomic, a put"
                               : "before a fence and a flag, a put",
                box->data, trial->bytes - sizeof *last, trial->serial, ring.from);
}

static void fence(void *area, const char *memory)
{
    step("on %s", memory);
    run_trials(area, 2, fence_trial);
}

void check_fence(void)
{
    on_heap_and_statics(fence);
}

static shmem_ctx_t other_context;

/* The news of a quiet travels apart from the data: to the target on another context, or to a third
 * PE, which gets the data. Of two PEs, the sender is its own witness. */
static void quiet_trial(const trial_t *trial)
{
    mailbox_t *const box = trial->box;
    shmem_putmem_nbi(box->data, trial->source, trial->bytes, ring.to);
    shmem_quiet();
    if (trial->variant == 0) {
        shmem_ctx_uint64_atomic_set(other_context, &box->flag, 1, ring.to);
        shmem_uint64_wait_until(&box->flag, SHMEM_CMP_NE, 0);
        expect_data("after the sender's quiet, a put", box->data, trial->bytes, trial->serial,
                    ring.from);
        shmem_ctx_quiet(other_context);
        return;
    }

    const int distance = (ring.to - ring.me + ring.size) % ring.size;
    const int to_witness = distance == 1 ? 2 : 1;
    void *const copy = allocate(trial->bytes);
    shmem_uint64_atomic_set(&box->witness_flag, 1, ring_after(to_witness));
    shmem_uint64_wait_until(&box->witness_flag, SHMEM_CMP_NE, 0);
    shmem_getmem(copy, box->data, trial->bytes, ring_after(distance - to_witness));
    expect_data("as a third PE sees it after the sender's quiet, a put", copy, trial->bytes,
                trial->serial, ring_after(-to_witness));
    free(copy);
}

static void quiet(void *area, const char *memory)
{
    step("on %s", memory);
    run_trials(area, 2, quiet_trial);
}

void check_quiet(void)
{
    require(shmem_ctx_create(0, &other_context) == 0, "shmem_ctx_create");
    on_heap_and_statics(quiet);
    shmem_ctx_destroy(other_context);
}
