/* scoll/sm's trees on the machine that HWLOC_SYNTHETIC describes.
 * Arguments: how many processors it has, and how many domains. */
#include "check.h"
#include "mca/scoll/sm/shape.h"

#include <string.h>

enum {
    MOST = 1024
};

static tsr_locality_t localities[MOST];
static tsr_sm_shape_t shape;

void *tsr_calloc(size_t count, size_t size)
{
    void *memory = calloc(count, size);
    CHECK(memory);
    return memory;
}

static void check_trees(int size, int flat_limit, int radix)
{
    free(shape.nodes);
    free(shape.order);
    shape = tsr_sm_shape(localities, size, flat_limit, radix);
    const tsr_sm_node_t *const nodes = shape.nodes;
    const int *const order = shape.order;

    /* The heads' runs tile the group. */
    int heads = 0;
    int next = 0;
    for (; next < size; next += nodes[order[next]].span, heads++)
        CHECK_EQ(nodes[order[next]].parent, -1);
    CHECK_EQ(next, size);
    CHECK_EQ(heads, shape.heads);
    CHECK(size <= flat_limit ? heads == size : heads <= flat_limit);

    int rounds = 0;
    for (int reach = 1; reach < size; reach *= radix)
        rounds++;
    for (int rank = 0; rank < size; rank++) {
        const tsr_sm_node_t node = nodes[rank];
        CHECK_EQ(order[node.position], rank);
        CHECK_EQ(nodes[node.leader].leader, node.leader);
        CHECK(size <= flat_limit || tsr_locality_domain(&localities[rank]) ==
                                        tsr_locality_domain(&localities[node.leader]));

        /* The children's runs tile the rest of this member's run. */
        int children = 0;
        for (next = node.position + 1; next < node.position + node.span; children++) {
            CHECK_EQ(nodes[order[next]].parent, rank);
            next += nodes[order[next]].span;
        }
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

/* Trees cannot join the domains with fewer edges than this. */
static void check_crossings(int processors, int domains)
{
    const int each = processors / domains;
    int crossings = 0;
    for (int rank = 0; rank < processors; rank++) {
        const int parent = shape.nodes[rank].parent;
        crossings += parent >= 0 && processor_of(rank, processors) / each !=
                                        processor_of(parent, processors) / each;
    }
    CHECK_EQ(shape.domains, domains);
    CHECK_EQ(crossings, domains - shape.heads);
}

int main(int argc, char **argv)
{
    CHECK_EQ(argc, 3);
    const int processors = (int)strtol(argv[1], NULL, 10);
    for (int radix = 2; radix <= 8; radix += 3) {
        const int flat_limit = radix == 2 ? 1 : radix;
        memset(localities, -1, sizeof localities);
        check_trees(MOST, flat_limit, radix);
        for (int size = 1; size <= processors; size++) {
            localities[size - 1] = tsr_locality_of((unsigned)processor_of(size - 1, processors));
            check_trees(size, flat_limit, radix);
        }
        check_crossings(processors, (int)strtol(argv[2], NULL, 10));

        /* Some members are bound more loosely than others, or not at all. */
        for (int rank = 0; rank < processors; rank += 3)
            for (int level = rank % TSR_LOCALITY_LEVELS; level < TSR_LOCALITY_LEVELS; level++)
                localities[rank].parts[level] = -1;
        check_trees(processors, flat_limit, radix);
    }

    /* No process is bound on a synthetic machine, so only a part that is the whole holds it. */
    CHECK_EQ(tsr_locality_bound().parts[1], -1);
    return 0;
}
