/* A pass through the trees, in O(log P) steps.
 *
 * Up. A member's children are merged into its slot, in the order of position. With a processor
 * each, the parent waits for them and does that. Where members take turns on processors it would
 * have to be scheduled again first, so whoever arrives last does it, and goes on upwards in its
 * place.
 *
 * Across. Each domain's leader reads the heads and merges them, all in the same order.
 *
 * Down. It repeats the result for its domain. One `down` slot is enough: its owner fills it only
 * when all members have begun the turn, and so are done with the last result. A group that is small
 * or lies in one domain would save too little by this step, so there everyone reads the heads.
 *
 * With no more domains than heads, one line on any path thus passes between domains. */
#include "barrier.h"

static size_t bytes_in(const tsr_sm_cargo_t *cargo, const tsr_sm_slot_t *slot)
{
    return cargo->merge == SM_JOIN ? slot->note : cargo->bytes;
}

static void merge(const tsr_sm_cargo_t *cargo, tsr_sm_slot_t *into, const tsr_sm_slot_t *from)
{
    if (cargo->merge == SM_COMBINE) {
        cargo->combine(into->payload, into->payload, from->payload, cargo->count);
    } else if (cargo->merge == SM_JOIN) {
        tsr_copy(into->payload + into->note, from->payload, from->note);
        into->note += from->note;
    }
}

static void copy_merged(const tsr_sm_cargo_t *cargo, tsr_sm_slot_t *to, const tsr_sm_slot_t *from)
{
    if (cargo->merge != SM_LEAVE) {
        tsr_copy(to->payload, from->payload, bytes_in(cargo, from));
        to->note = from->note;
    }
}

static void merge_children(const tsr_sm_t *sm, const tsr_sm_cargo_t *cargo, int parent)
{
    const tsr_sm_shape_t *const shape = &sm->shape;
    for (int at = shape->nodes[parent].position + 1; at < tsr_sm_past(shape, parent);
         at = tsr_sm_past(shape, shape->order[at])) {
        tsr_sm_slot_t *const slot = tsr_sm_slot(sm, shape->order[at]);
        if (!sm->takes_turns)
            tsr_sm_await(sm, &slot->turn, sm->turn);
        merge(cargo, tsr_sm_slot(sm, parent), slot);
    }
}

/* This and the next return whether the member has posted a head's slot. */
static bool climb_as_parent(const tsr_sm_t *sm, const tsr_sm_cargo_t *cargo)
{
    merge_children(sm, cargo, sm->rank);
    tsr_sm_post(sm, bytes_in(cargo, tsr_sm_slot(sm, sm->rank)));
    const int parent = sm->shape.nodes[sm->rank].parent;
    if (parent >= 0)
        tsr_wake(sm->members[parent].pe);
    return parent < 0;
}

/* The count adds up the members of `rank`'s subtree. Each addition releases its maker's slots, and
 * the last acquires from all before it. The next turn's come after the heads' flags, which come
 * after the reset. */
static bool is_last_at(const tsr_sm_t *sm, int rank, int members)
{
    atomic_int *const arrived = &sm->members[rank].board->arrived;
    if (atomic_fetch_add_explicit(arrived, members, memory_order_acq_rel) + members <
        sm->shape.nodes[rank].span)
        return false;
    atomic_store_explicit(arrived, 0, memory_order_relaxed);
    return true;
}

static bool climb_if_last(const tsr_sm_t *sm, const tsr_sm_cargo_t *cargo)
{
    for (int rank = sm->rank, members = 1; is_last_at(sm, rank, members);) {
        const tsr_sm_node_t *const node = &sm->shape.nodes[rank];
        merge_children(sm, cargo, rank);
        if (node->parent < 0) {
            tsr_sm_raise(&tsr_sm_slot(sm, rank)->turn, sm->turn);
            return true;
        }
        members = node->span;
        rank = node->parent;
    }
    return false;
}

static const tsr_sm_slot_t *merge_heads(const tsr_sm_t *sm, const tsr_sm_cargo_t *cargo)
{
    const tsr_sm_shape_t *const shape = &sm->shape;
    tsr_sm_slot_t *const result = &sm->scratch[2];
    tsr_sm_await_heads(sm);
    if (sm->takes_turns && shape->nodes[sm->rank].parent < 0) /* another may post its slot */
        tsr_sm_await(sm, &tsr_sm_slot(sm, sm->rank)->turn, sm->turn);

    copy_merged(cargo, result, tsr_sm_slot(sm, shape->order[0]));
    for (int at = tsr_sm_past(shape, shape->order[0]); at < sm->size;
         at = tsr_sm_past(shape, shape->order[at]))
        merge(cargo, result, tsr_sm_slot(sm, shape->order[at]));
    return result;
}

void tsr_sm_tree_pass(tsr_sm_t *sm, const tsr_sm_cargo_t *cargo)
{
    const bool posted = sm->takes_turns ? climb_if_last(sm, cargo) : climb_as_parent(sm, cargo);
    const int leader = sm->shape.nodes[sm->rank].leader;
    tsr_sm_slot_t *const down = &sm->members[leader].board->down;
    if (sm->shape.relayed && leader != sm->rank) {
        tsr_sm_await(sm, &down->turn, sm->turn);
        sm->result = down->payload;
        return;
    }

    const tsr_sm_slot_t *const result = merge_heads(sm, cargo);
    sm->result = result->payload;
    if (sm->shape.relayed) {
        copy_merged(cargo, down, result);
        tsr_sm_raise(&down->turn, sm->turn);
    }
    /* As in a flat group, the last to post is awake. It wakes the leaders, and each its cell. */
    if (posted)
        tsr_sm_wake(sm, sm->leaders);
    if (leader == sm->rank)
        tsr_sm_wake(sm, sm->mates);
    else if (posted)
        tsr_wake(sm->members[leader].pe);
}
