/* Members are sorted by locality, so that each package, NUMA node and cache is one run of
 * positions. The group is cut into at most radix runs, and so is each run in turn.
 * The first member of a run is the parent of the first of each later piece of it.
 *
 * A cut follows the finest level of the machine that gives few enough pieces, and never divides a
 * domain while it has several to part, so one edge leaves each domain. Where even the coarsest
 * level gives too many, neighbours are put together evenly: one more member never adds more than
 * one level, and makes the levels narrower when it does.
 *
 * After Mellor-Crummey and Scott's tree barrier. */
#include "shape.h"

#include <stdlib.h>

/* What two neighbours may differ in, after the levels of the machine that make up a domain. */
enum {
    BY_DOMAIN = TSR_LOCALITY_LEVELS - 2,
    BY_L2_CACHE,
    BY_MEMBER
};

enum {
    CELL_MOST = 32 /* members; waking more takes longer than passing the news on */
};

typedef struct builder {
    tsr_sm_shape_t shape;
    int *gaps; /* by position: the coarsest level that parts it from the one before */
    int radix;
} builder_t;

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

static int gap_between(const tsr_locality_t *a, const tsr_locality_t *b)
{
    int level = 0;
    while (level < TSR_LOCALITY_LEVELS && a->parts[level] == b->parts[level])
        level++;
    if (level == TSR_LOCALITY_LEVELS)
        return BY_MEMBER;
    /* A virtual machine may report parts that do not nest. */
    const bool together =
        tsr_locality_domain(a) == tsr_locality_domain(b) &&
        tsr_locality_part(a, TSR_PART_NUMA_NODE) == tsr_locality_part(b, TSR_PART_NUMA_NODE);
    return together ? BY_L2_CACHE : level < BY_DOMAIN ? level : BY_DOMAIN;
}

static int count_runs(const int *gaps, int first, int end, int level)
{
    int runs = 1;
    for (int position = first + 1; position < end; position++)
        runs += gaps[position] <= level;
    return runs;
}

static int level_to_cut(const int *gaps, int first, int end, int most)
{
    int level = 0;
    while (count_runs(gaps, first, end, level) == 1)
        level++;
    const int finest = level <= BY_DOMAIN ? BY_DOMAIN : BY_MEMBER;
    while (level < finest && count_runs(gaps, first, end, level + 1) <= most)
        level++;
    return level;
}

/* Into how many pieces to put `runs`, so that the fewest levels are about equally wide. */
static int count_pieces(int runs, int most, int radix)
{
    int levels = 1;
    for (int reach = most; reach < runs; reach *= radix)
        levels++;
    for (int pieces = 1; pieces < most; pieces++) {
        int reach = 1;
        int below = 1;
        for (int level = 0; level < levels && reach < runs; level++)
            reach *= pieces;
        for (int level = 1; level < levels && below < runs; level++)
            below *= radix;
        if (reach >= runs && pieces * below >= runs)
            return pieces;
    }
    return most;
}

/* Cuts positions `first` to `end`, two or more, and gives the pieces a parent. Returns where the
 * first piece ends. */
static int cut(const builder_t *builder, int first, int end, int most, int parent)
{
    const int level = level_to_cut(builder->gaps, first, end, most);
    const int runs = count_runs(builder->gaps, first, end, level);
    const int pieces = count_pieces(runs, most, builder->radix);
    for (int position = end - 1, run = runs - 1; position > first; position--) {
        if (builder->gaps[position] > level)
            continue;
        if (run * pieces / runs != (run - 1) * pieces / runs) {
            builder->shape.nodes[builder->shape.order[position]] =
                (tsr_sm_node_t){.parent = parent, .position = position, .span = end - position};
            end = position;
        }
        run--;
    }
    return end;
}

static void grow_trees(tsr_sm_shape_t *shape, const tsr_locality_t *localities, int size,
                       int flat_limit, int radix)
{
    qsort_r(shape->order, (size_t)size, sizeof *shape->order, by_locality, (void *)localities);
    const builder_t builder = {*shape, tsr_calloc((size_t)size, sizeof(int)), radix};
    for (int position = 1; position < size; position++)
        builder.gaps[position] = gap_between(&localities[shape->order[position - 1]],
                                             &localities[shape->order[position]]);
    shape->domains = count_runs(builder.gaps, 0, size, BY_DOMAIN);

    /* Each domain posts one slot and reads every head: no more reads than a flat group may make. */
    int heads = flat_limit < radix ? flat_limit : radix;
    while (heads > 1 && heads * (shape->domains - 1) + shape->domains > flat_limit * flat_limit)
        heads--;
    shape->nodes[shape->order[0]] =
        (tsr_sm_node_t){.parent = -1, .span = cut(&builder, 0, size, heads, -1)};

    const int cells = (size + CELL_MOST - 1) / CELL_MOST;
    const int cell = (size + cells - 1) / cells;
    for (int position = 0, leader = 0; position < size; position++) {
        const int rank = shape->order[position];
        tsr_sm_node_t *const node = &shape->nodes[rank];
        for (int end = position + node->span; end > position + 1;)
            end = cut(&builder, position, end, radix, rank);
        if (shape->domains > 1 ? builder.gaps[position] <= BY_DOMAIN : position % cell == 0)
            leader = rank;
        node->leader = leader;
    }
    free(builder.gaps);
}

static int first_in_numa_node(const tsr_locality_t *localities, int rank)
{
    const int32_t own = tsr_locality_part(&localities[rank], TSR_PART_NUMA_NODE);
    int first = 0;
    while (tsr_locality_part(&localities[first], TSR_PART_NUMA_NODE) != own)
        first++;
    return first;
}

tsr_sm_shape_t tsr_sm_shape(const tsr_locality_t *localities, int size, int flat_limit, int radix)
{
    tsr_sm_shape_t shape = {.nodes = tsr_calloc((size_t)size, sizeof *shape.nodes),
                            .order = tsr_calloc((size_t)size, sizeof *shape.order),
                            .domains = 1};
    for (int rank = 0; rank < size; rank++) {
        shape.order[rank] = rank;
        shape.nodes[rank] = (tsr_sm_node_t){-1, rank, 1, first_in_numa_node(localities, rank)};
    }
    if (size > flat_limit)
        grow_trees(&shape, localities, size, flat_limit, radix);
    for (int rank = 0; rank < size; rank++) {
        shape.heads += shape.nodes[rank].parent < 0;
        shape.cells += shape.nodes[rank].leader == rank;
    }
    shape.relayed = shape.domains > 1 && size * shape.heads > flat_limit * flat_limit;
    return shape;
}
