/* The tree over a group's members. Every member computes the same one, with no communication. */
#ifndef MCA_SCOLL_SM_SHAPE_H
#define MCA_SCOLL_SM_SHAPE_H

#include <tessera/topology.h>

/* A member's place. Its subtree is the `span` members that start at its `position`. */
typedef struct tsr_sm_node {
    int parent; /* a rank, or -1 at the top */
    int position;
    int span;
} tsr_sm_node_t;

/* Fills `nodes`, by rank, and `order`, the rank at each position. */
void tsr_sm_shape(const tsr_locality_t *localities, int size, int radix, tsr_sm_node_t *nodes,
                  int *order);

#endif
