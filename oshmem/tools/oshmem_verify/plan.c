/* Each sweep varies one thing in full and draws the rest at random, alike on all members. */
#include "plan.h"

typedef struct sweep {
    const plan_t *plan;
    const scene_t *scene;
    tsr_coll_op_t op;
    uint64_t random;
    uint64_t calls;
} sweep_t;

static size_t draw(sweep_t *sweep, size_t choices)
{
    sweep->random = model_hash(sweep->random, 0);
    return sweep->random % choices;
}

static int draw_rank(sweep_t *sweep)
{
    return (int)draw(sweep, (size_t)sweep->scene->members.size);
}

static trial_t draw_trial(sweep_t *sweep)
{
    const tsr_coll_op_t op = sweep->op;
    trial_t trial = {.call = {.op = op, .dest_stride = 1, .source_stride = 1}};
    do {
        trial.call.type = (tsr_type_t)draw(sweep, TSR_TYPES);
        trial.call.reduction = (tsr_operator_t)draw(sweep, TSR_OPERATORS);
    } while (!call_exists(&sweep->scene->members, &trial.call));
    trial.call.root = draw_rank(sweep);
    trial.call.exclusive = draw(sweep, 2);
    if (op == TSR_COLL_ALLTOALL && draw(sweep, 2)) {
        trial.call.dest_stride += draw(sweep, 3);
        trial.call.source_stride += draw(sweep, 3);
    }
    if (op == TSR_COLL_BROADCAST || op == TSR_COLL_REDUCE || op == TSR_COLL_SCAN)
        trial.in_place = draw(sweep, 2);
    trial.static_dest = draw(sweep, 3) == 0;
    trial.static_source = draw(sweep, 3) == 0;
    return trial;
}

/* The largest count that keeps the buffers within max_bytes, and two more. */
static size_t most(const sweep_t *sweep, const call_t *call)
{
    const size_t blocks = call_dest_blocks(&sweep->scene->members, call->op);
    const size_t stride = tsr_max(call->dest_stride, call->source_stride);
    return sweep->plan->max_bytes / (blocks * stride * type_width(call->type)) + 2;
}

static void run_late(sweep_t *sweep, trial_t trial, size_t count, int late)
{
    trial.call.count = sweep->op == TSR_COLL_SYNC ? 0 : tsr_min(count, most(sweep, &trial.call));
    trial.seed = draw(sweep, SIZE_MAX);
    trial_run(sweep->scene, &trial, late);
    sweep->calls++;
}

static void run(sweep_t *sweep, trial_t trial, size_t count)
{
    run_late(sweep, trial, count, draw(sweep, 6) ? -1 : draw_rank(sweep));
}

/* Each rank, or a few, as the latecomer and as the root. The empty calls show whether barriers
 * and reductions synchronise. */
static void sweep_ranks(sweep_t *sweep)
{
    const int size = sweep->scene->members.size;
    const int turns = (int)tsr_min((size_t)size, sweep->plan->quick ? 3 : 32);
    for (int turn = 0; turn < turns; turn++) {
        const int rank = turn * (size - 1) / (turns > 1 ? turns - 1 : 1);
        trial_t trial = draw_trial(sweep);
        run_late(sweep, trial, 0, rank);
        trial.call.root = rank;
        run_late(sweep, trial, 1 + draw(sweep, 40), draw_rank(sweep));
    }
}

/* Counts around the group's size, which algorithms divide by, and sizes at and just past the powers
 * of two, where they change their algorithms. */
static void sweep_sizes(sweep_t *sweep)
{
    const bool quick = sweep->plan->quick;
    const size_t size = (size_t)sweep->scene->members.size;
    const size_t top = sweep->plan->max_bytes / call_dest_blocks(&sweep->scene->members, sweep->op);
    for (size_t count = size - 1; count <= size + 1; count++)
        run(sweep, draw_trial(sweep), count);
    for (size_t bytes = quick ? 8U << draw(sweep, 2) : 8; bytes < top; bytes *= quick ? 4 : 2) {
        for (size_t past = quick; past <= 1; past++) {
            const trial_t trial = draw_trial(sweep);
            run(sweep, trial, bytes / type_width(trial.call.type) + past);
        }
    }
    run(sweep, draw_trial(sweep), SIZE_MAX);
}

/* Every type and operator; a quick run takes a share of them in each scene. */
static void sweep_types(sweep_t *sweep)
{
    for (tsr_type_t type = 0; type < TSR_TYPES; type++) {
        for (tsr_operator_t reduction = 0; reduction < TSR_OPERATORS; reduction++) {
            trial_t trial = draw_trial(sweep);
            trial.call.type = type;
            trial.call.reduction = reduction;
            const bool wanted = sweep->op == TSR_COLL_REDUCE
                                    ? !sweep->plan->quick || draw(sweep, 4) == 0
                                    : reduction == TSR_SUM;
            if (wanted && call_exists(&sweep->scene->members, &trial.call))
                run(sweep, trial, 1 + draw(sweep, 100));
        }
    }
}

/* Reductions whose bits depend on the order of operands, short and long. */
static void sweep_rough(sweep_t *sweep)
{
    static const tsr_operator_t reductions[] = {TSR_SUM, TSR_MAX, TSR_MIN};
    static const size_t counts[] = {2, 67, 5003, 70001};
    for (size_t i = 0; i < sizeof reductions / sizeof *reductions; i++) {
        for (size_t j = 0; j < sizeof counts / sizeof *counts - sweep->plan->quick; j++) {
            trial_t trial = draw_trial(sweep);
            const tsr_type_t end = reductions[i] == TSR_SUM ? TSR_TYPES : TSR_COMPLEX_FLOAT;
            trial.call.type = (tsr_type_t)(TSR_FLOAT + draw(sweep, end - TSR_FLOAT));
            trial.call.reduction = reductions[i];
            trial.rough = true;
            run(sweep, trial, counts[j]);
        }
    }
}

/* One short call again and again. Where members may run ahead, they do so of a slow one for longer
 * than a ring of buffers or a pacing interval lasts. */
static void sweep_burst(sweep_t *sweep)
{
    const bool runs_ahead = sweep->op == TSR_COLL_BROADCAST || sweep->op == TSR_COLL_SCAN;
    const int calls = (runs_ahead ? 70 : 10) * (sweep->plan->quick ? 1 : 4);
    const int slow = sweep->scene->members.size - 1;
    trial_t trial = draw_trial(sweep);
    trial.call.root = 0;
    for (int i = 0; i < calls; i++)
        run_late(sweep, trial, 1 + (size_t)i % 3, i % 70 < 2 ? slow : -1);
}

uint64_t plan_run(const plan_t *plan, const scene_t *scene, tsr_coll_op_t op)
{
    sweep_t sweep = {plan, scene, op, model_hash(plan->seed, scene->number), 0};
    sweep_ranks(&sweep);
    sweep_burst(&sweep);
    if (op != TSR_COLL_SYNC) {
        sweep_types(&sweep);
        sweep_sizes(&sweep);
    }
    if (op == TSR_COLL_REDUCE)
        sweep_rough(&sweep);
    return sweep.calls;
}
