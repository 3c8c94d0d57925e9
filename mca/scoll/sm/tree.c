/* The barrier through a tree. On the way up a member waits for its children, merges their slots
 * into its own and raises it. On the way down it waits for its parent, and repeats the result for
 * its own children. O(log P) steps, and no line is read by more members than one has children.
 *
 * One `down` slot is enough: its owner fills it only when all members have begun the turn, and so
 * are done with the last result. */
#include "barrier.h"

static const char *await_child(const tsr_sm_t *sm, int child)
{
    tsr_sm_slot_t *slot = tsr_sm_slot(sm, child);
    tsr_sm_await(sm, &slot->turn, sm->turn);
    return slot->payload;
}

/* This member's slot now stands for its subtree. `bytes` of the top's slot come back to all. */
static void finish(tsr_sm_t *sm, size_t bytes)
{
    tsr_sm_slot_t *slot = tsr_sm_slot(sm, sm->rank);
    sm->result = slot->payload;
    if (sm->parent >= 0) {
        const tsr_sm_member_t *parent = &sm->members[sm->parent];
        tsr_sm_raise(&slot->turn, sm->turn);
        tsr_wake(parent->pe);
        tsr_sm_await(sm, &parent->board->down.turn, sm->turn);
        sm->result = parent->board->down.payload;
    }
    if (sm->child_count > 0) {
        tsr_sm_copy(sm->board->down.payload, sm->result, bytes);
        tsr_sm_raise(&sm->board->down.turn, sm->turn);
        tsr_sm_wake_children(sm);
    }
}

void tsr_sm_tree_barrier(tsr_sm_t *sm)
{
    for (int i = 0; i < sm->child_count; i++)
        await_child(sm, sm->children[i]);
    finish(sm, 0);
}

void tsr_sm_tree_gather(tsr_sm_t *sm, size_t bytes)
{
    char *end = tsr_sm_slot(sm, sm->rank)->payload + bytes;
    for (int i = 0; i < sm->child_count; i++) {
        const int child = sm->children[i];
        const size_t subtree = (size_t)sm->nodes[child].span * bytes;
        tsr_sm_copy(end, await_child(sm, child), subtree);
        end += subtree;
    }
    finish(sm, (size_t)sm->size * bytes);
}

void tsr_sm_tree_reduce(tsr_sm_t *sm, tsr_combine_t *combine, size_t count, size_t bytes)
{
    char *sum = tsr_sm_slot(sm, sm->rank)->payload;
    for (int i = 0; i < sm->child_count; i++)
        combine(sum, sum, await_child(sm, sm->children[i]), count);
    finish(sm, bytes);
}
