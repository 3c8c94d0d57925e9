/* The fast path's bounds, at their edges. The tables go on past the last PE, so that a bound which
 * is too wide finds an address there, and not a NULL that sends it to the slow path's checks. */
#include "check.h"
#include "oshmem/core/state/state.h"

enum {
    PES = 3,
    SIZE = 4096
};

tsr_state_t tsr_state;

static char memory[PES + 2][SIZE];

static char *translate(size_t offset, size_t bytes, int pe)
{
    char *peer = NULL;
    return tsr_translate(memory[1] + offset, bytes, pe, PES, &peer) ? peer : NULL;
}

static void check_segment(int index)
{
    char *mapped[] = {memory[0], memory[1], memory[2], memory[3], memory[4]};
    tsr_state = (tsr_state_t){0};
    tsr_state.segments[index] =
        (tsr_segment_t){.base = memory[1], .size = SIZE, .mapped = mapped + 1};
    CHECK(translate(0, 100, 0) == memory[1]);
    CHECK(translate(SIZE - 100, 100, PES - 1) == memory[PES] + SIZE - 100);
    CHECK(!translate(0, 100, PES));
    CHECK(!translate(0, 100, -1));
    CHECK(!translate(SIZE - 100, 101, 0));
    CHECK(!translate(SIZE, 100, 0));
    CHECK(!translate(1, SIZE_MAX, 0));
}

int main(void)
{
    check_segment(TSR_SEGMENT_HEAP);
    check_segment(TSR_SEGMENT_STATIC);
    return 0;
}
