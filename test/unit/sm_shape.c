/* scoll/sm's trees on the machine that HWLOC_SYNTHETIC describes.
 * Arguments: how many processors it has, and how many parts of each size, largest first. */
#include "check.h"
#include "mca/scoll/sm/shape.h"

#include <string.h>

enum {
    MOST = 1024
};

static tsr_locality_t localities[MOST];
static tsr_sm_node_t nodes[MOST];
static int order[MOST];

void *tsr_calloc(size_t count, size_t size)
{
    void *memory = calloc(count, size);
    CHECK(memory);
    return memory;
}

static void check_tree(int size, int radix)
{
    tsr_sm_shape(localities, size, radix, nodes, order);
    CHECK_EQ(nodes[order[0]].parent, -1);
    CHECK_EQ(nodes[order[0]].span, size);

    int rounds = 0;
    for (int reach = 1; reach < size; reach *= radix)
        rounds++;
    for (int rank = 0; rank < size; rank++) {
        const tsr_sm_node_t node = nodes[rank];
        CHECK_EQ(order[node.position], rank);

        /* The children's runs tile the rest of this member's run. */
        int children = 0;
        int next = node.position + 1;
        for (; next < node.position + node.span; next += nodes[order[next]].span, children++)
            CHECK_EQ(nodes[order[next]].parent, rank);
        CHECK_EQ(next, node.position + node.span);
        CHECK(children <= (radix - 1) * (rounds + TSR_LOCALITY_LEVELS));

        int depth = 0;
        for (int up = node.parent; up >= 0; up = nodes[up].parent)
            CHECK(++depth <= rounds + TSR_LOCALITY_LEVELS);
    }
}

/* Scatters the ranks over the machine: 7 has no factor in common with the processor counts. */
static int processor_of(int rank, int processors)
{
    return rank * 7 % processors;
}

/* A tree cannot join the parts with fewer edges than this. */
static void check_crossings(int processors, int parts)
{
    const int each = processors / parts;
    int crossings = 0;
    for (int rank = 0; rank < processors; rank++)
        crossings +=
            nodes[rank].parent >= 0 && processor_of(rank, processors) / each !=
                                           processor_of(nodes[rank].parent, processors) / each;
    CHECK_EQ(crossings, parts - 1);
}

int main(int argc, char **argv)
{
    CHECK(argc > 2);
    const int processors = (int)strtol(argv[1], NULL, 10);
    for (int radix = 2; radix <= 8; radix += 3) {
        memset(localities, -1, sizeof localities);
        check_tree(MOST, radix);
        for (int size = 1; size <= processors; size++) {
            localities[size - 1] = tsr_locality_of((unsigned)processor_of(size - 1, processors));
            check_tree(size, radix);
        }
        for (int i = 2; i < argc; i++)
            check_crossings(processors, (int)strtol(argv[i], NULL, 10));
    }

    /* No process is bound on a synthetic machine, so only a part that is the whole holds it. */
    CHECK_EQ(tsr_locality_bound().parts[1], -1);
    return 0;
}
