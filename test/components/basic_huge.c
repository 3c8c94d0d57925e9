/* scoll/basic's arithmetic on vectors of over 2^32 elements. The algorithms are linked with a
 * transport and a kernel that only count, so the vector is address space that nobody touches. */
#include "check.h"
#include "mca/scoll/basic/basic.h"

#include <sys/mman.h>

enum {
    PES = 4,
    WIDTH = 2
};

static const size_t count = ((size_t)1 << 32) + 12 * PES;
static char *vector;
static size_t sent, combined, most_allocated;

void *tsr_work_alloc(size_t bytes)
{
    (void)bytes;
    return NULL;
}

void *tsr_malloc(size_t bytes)
{
    most_allocated = tsr_max(most_allocated, bytes);
    return aligned_alloc(1, bytes);
}

static void check_within(const void *data, size_t bytes)
{
    CHECK((const char *)data >= vector && bytes <= count * WIDTH);
    CHECK((const char *)data + bytes <= vector + count * WIDTH);
}

void tsr_group_send(tsr_group_t *group, int to, const void *data, size_t bytes)
{
    CHECK(to >= 0 && to < group->size);
    check_within(data, bytes);
    sent += bytes;
}

void tsr_group_recv(tsr_group_t *group, int from, void *data, size_t bytes)
{
    CHECK(from >= 0 && from < group->size);
    if (bytes > TSR_BASIC_SCRATCH)
        check_within(data, bytes);
}

void tsr_group_sendrecv(tsr_group_t *group, int to, const void *out, size_t out_bytes, int from,
                        void *in, size_t in_bytes)
{
    tsr_group_send(group, to, out, out_bytes);
    tsr_group_recv(group, from, in, in_bytes);
}

static void combine(void *out, const void *left, const void *right, size_t elements)
{
    CHECK(out == left || out == right);
    check_within(out, elements * WIDTH);
    combined += elements;
}

/* Rank 1's work, in quarters of the vector. */
static void expect(tsr_coll_fn_t *algorithm, size_t quarters_sent, size_t quarters_combined)
{
    const tsr_coll_t call = {.dest = vector,
                             .source = vector,
                             .count = count,
                             .width = WIDTH,
                             .root = 1,
                             .combine = combine};
    sent = combined = 0;
    CHECK(algorithm(&(tsr_group_t){.rank = 1, .size = PES}, &(tsr_basic_t){0}, &call));
    CHECK_EQ(sent, count / 4 * quarters_sent * WIDTH);
    CHECK_EQ(combined, count / 4 * quarters_combined);
}

int main(void)
{
    vector = mmap(NULL, count * WIDTH, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(vector != MAP_FAILED);
    expect(tsr_basic_broadcast_knomial, 8, 0);
    expect(tsr_basic_broadcast_scatter_allgather, 6, 0);
    expect(tsr_basic_reduce_recursive_doubling, 8, 8);
    expect(tsr_basic_reduce_rabenseifner, 6, 3);
    expect(tsr_basic_reduce_ring, 6, 3);
    expect(tsr_basic_scan_recursive_doubling, 8, 4);
    expect(tsr_basic_scan_linear, 4, 4);
    CHECK_EQ(most_allocated, TSR_BASIC_SCRATCH);
    return 0;
}
