/* The trees over a group's members. Every member computes the same, with no communication. */
#ifndef MCA_SCOLL_SM_SHAPE_H
#define MCA_SCOLL_SM_SHAPE_H

#include <tessera/topology.h>

/* A member's place. Its subtree is the `span` members that start at its `position`. */
typedef struct tsr_sm_node {
    int parent; /* a rank, or -1 for a head */
    int position;
    int span;
    int leader; /* the first member of its cell */
} tsr_sm_node_t;

/* A few trees, whose roots are the *heads*. In a *flat* group every member is one.
 *
 * A *cell* is the members that one of them passes news on to: those of a domain. A large group of
 * one domain is cut evenly, and a flat group by NUMA nodes. */
typedef struct tsr_sm_shape {
    tsr_sm_node_t *nodes; /* by rank */
    int *order;           /* the rank at each position */
    int heads;
    int domains; /* 1 if flat */
    int cells;
    bool relayed; /* only leaders read the heads; all would make more reads than a flat group */
} tsr_sm_shape_t;

/* The two arrays are for free(). */
tsr_sm_shape_t tsr_sm_shape(const tsr_locality_t *localities, int size, int flat_limit, int radix);

/* The position after `rank`'s subtree: that of its next sibling, if it has one. */
static inline int tsr_sm_past(const tsr_sm_shape_t *shape, int rank)
{
    return shape->nodes[rank].position + shape->nodes[rank].span;
}

#endif
