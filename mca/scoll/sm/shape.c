/* Members are sorted by locality, so that each cache, NUMA node and package is one run of
 * positions. From the smallest part outwards, the members that still lack a parent are joined into
 * a k-nomial tree inside each part. So one edge leaves each part, and a member has at most
 * radix - 1 children for each level of each k-nomial tree.
 *
 * After Mellor-Crummey and Scott's tree barrier. */
#include "shape.h"

#include <stdlib.h>
#include <string.h>

static int by_locality(const void *left, const void *right, void *context)
{
    const tsr_locality_t *localities = context;
    const int a = *(const int *)left;
    const int b = *(const int *)right;
    for (int level = 0; level < TSR_LOCALITY_LEVELS; level++)
        if (localities[a].parts[level] != localities[b].parts[level])
            return localities[a].parts[level] < localities[b].parts[level] ? -1 : 1;
    return a - b;
}

/* Hangs heads[1..count) below heads[0], keeping each subtree in one run. */
static void join(const int *heads, int count, int radix, tsr_sm_node_t *nodes)
{
    for (int i = 1; i < count; i++) {
        int block = radix;
        while (i % block == 0)
            block *= radix;
        nodes[heads[i]].parent = heads[i - i % block];
    }
}

void tsr_sm_shape(const tsr_locality_t *localities, int size, int radix, tsr_sm_node_t *nodes,
                  int *order)
{
    for (int rank = 0; rank < size; rank++)
        order[rank] = rank;
    qsort_r(order, (size_t)size, sizeof *order, by_locality, (void *)localities);

    int *heads = tsr_calloc((size_t)size, sizeof *heads);
    for (int position = 0; position < size; position++) {
        heads[position] = order[position];
        nodes[order[position]] = (tsr_sm_node_t){.parent = -1, .position = position, .span = 1};
    }

    int count = size;
    for (int levels = TSR_LOCALITY_LEVELS; levels >= 0; levels--) {
        const size_t prefix = (size_t)levels * sizeof localities->parts[0];
        int parts = 0;
        for (int first = 0, end = 0; first < count; first = end) {
            while (end < count &&
                   memcmp(&localities[heads[first]], &localities[heads[end]], prefix) == 0)
                end++;
            join(heads + first, end - first, radix, nodes);
            heads[parts++] = heads[first];
        }
        count = parts;
    }
    free(heads);

    for (int position = size - 1; position > 0; position--) {
        const tsr_sm_node_t *node = &nodes[order[position]];
        nodes[node->parent].span += node->span;
    }
}
