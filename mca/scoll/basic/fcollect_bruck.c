/* Bruck's allgather: a member keeps the blocks in ring order from its own on, and doubles them in
 * each step with those of the member 2^k ranks ahead. A rotation then puts block 0 first.
 * Cost: lg P steps and lg P messages, of (P - 1) n bytes together, and a local pass over P n bytes.
 * Source: Bruck, Ho, Kipnis, Upfal and Weathersby, "Efficient algorithms for all-to-all
 * communications in multiport message-passing systems", 1997. */
#include "basic.h"

static void swap(char *left, char *right, size_t bytes, char *aside)
{
    for (size_t at = 0; at < bytes; at += TSR_BASIC_SCRATCH) {
        const size_t length = tsr_min(bytes - at, TSR_BASIC_SCRATCH);
        memcpy(aside, left + at, length);
        memcpy(left + at, right + at, length);
        memcpy(right + at, aside, length);
    }
}

/* Swaps the first `head` bytes with the `tail` bytes after them, in linear time. While both outgrow
 * the scratch memory, a swap of equal lengths puts the shorter in its place (Gries and Mills,
 * "Swapping sections", 1981). */
static void rotate(char *data, size_t head, size_t tail)
{
    tsr_scratch_t scratch;
    char *const aside =
        tsr_basic_scratch_take(&scratch, tsr_min(tsr_min(head, tail), TSR_BASIC_SCRATCH));
    while (tsr_min(head, tail) > TSR_BASIC_SCRATCH) {
        if (head <= tail) {
            swap(data, data + tail, head, aside);
            tail -= head;
        } else {
            swap(data, data + head, tail, aside);
            data += tail;
            head -= tail;
        }
    }
    if (head && head < tail) {
        memcpy(aside, data, head);
        memmove(data, data + head, tail);
        memcpy(data + tail, aside, head);
    } else if (head && tail) {
        memcpy(aside, data + head, tail);
        memmove(data + tail, data, head);
        memcpy(data, aside, tail);
    }
    tsr_basic_scratch_return(&scratch);
}

void tsr_basic_allgather_bruck(tsr_group_t *group, const tsr_blocks_t *blocks, const void *own)
{
    const int rank = group->rank;
    size_t held = tsr_blocks_bytes(blocks, rank, 1);
    tsr_basic_copy(blocks->base, own, held);
    for (int distance = 1; distance < group->size; distance *= 2) {
        const int count = distance < group->size - distance ? distance : group->size - distance;
        const int from = tsr_basic_around(group, rank, distance);
        const size_t bytes = tsr_blocks_bytes(blocks, from, count);
        tsr_group_sendrecv(group, tsr_basic_around(group, rank, -distance), blocks->base,
                           tsr_blocks_bytes(blocks, rank, count), from, blocks->base + held, bytes);
        held += bytes;
    }
    const size_t before = tsr_blocks_offset(blocks, rank);
    rotate(blocks->base, held - before, before);
}

bool tsr_basic_fcollect_bruck(tsr_group_t *group, void *state, const tsr_coll_t *call)
{
    (void)state;
    return tsr_basic_fcollect(group, call, tsr_basic_allgather_bruck);
}
