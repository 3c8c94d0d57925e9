/* Bruck's alltoall: slot d holds a block that has d ranks to travel in all. In step k the slots
 * with bit k set move 2^k ranks ahead, in one message.
 * Cost: lg P steps and lg P messages of about P n / 2 bytes.
 * Source: Bruck, Ho, Kipnis, Upfal and Weathersby, "Efficient algorithms for all-to-all
 * communications in multiport message-passing systems", 1997. */
#include "basic.h"

/* `slots` has room for 2 P blocks: the slots, then half as many each to send and to receive. */
static void route(tsr_group_t *group, char *slots, size_t block)
{
    const size_t size = (size_t)group->size;
    char *const out = slots + size * block;
    char *const in = out + size / 2 * block;
    for (int distance = 1; distance < group->size; distance *= 2) {
        const size_t run = (size_t)distance;
        size_t bytes = 0;
        for (size_t slot = run; slot < size; slot += 2 * run) {
            const size_t length = tsr_min(run, size - slot) * block;
            memcpy(out + bytes, slots + slot * block, length);
            bytes += length;
        }
        tsr_group_sendrecv(group, tsr_basic_around(group, group->rank, distance), out, bytes,
                           tsr_basic_around(group, group->rank, -distance), in, bytes);
        for (size_t slot = run, at = 0; slot < size; slot += 2 * run, at += run * block)
            memcpy(slots + slot * block, in + at, tsr_min(run * block, bytes - at));
    }
}

bool tsr_basic_alltoall_bruck(tsr_group_t *group, void *state, const tsr_coll_t *call)
{
    (void)state;
    const size_t per_element = 2 * (size_t)group->size * call->width;
    const size_t most = tsr_min(call->count, tsr_max(TSR_BASIC_SCRATCH / per_element, 1));
    tsr_scratch_t scratch;
    char *const slots = tsr_basic_scratch_take(&scratch, most * per_element);
    for (size_t first = 0; first < call->count; first += most) {
        const size_t count = tsr_min(most, call->count - first);
        const size_t block = count * call->width;
        for (int slot = 0; slot < group->size; slot++) {
            const int to = tsr_basic_around(group, group->rank, slot);
            tsr_basic_copy_elements(call, slots + (size_t)slot * block, 1,
                                    tsr_basic_source_at(call, to, first), call->source_stride,
                                    count);
        }
        route(group, slots, block);
        for (int slot = 0; slot < group->size; slot++) {
            const int from = tsr_basic_around(group, group->rank, -slot);
            tsr_basic_copy_elements(call, tsr_basic_dest_at(call, from, first), call->dest_stride,
                                    slots + (size_t)slot * block, 1, count);
        }
    }
    tsr_basic_scratch_return(&scratch);
    return true;
}
