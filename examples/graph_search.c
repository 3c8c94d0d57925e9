/* A breadth-first search of a random directed graph whose vertices are spread over the PEs.
 *
 * Each PE follows the edges from its vertices of one level. A fetch shows whether an edge's end is
 * still free, a compare-and-swap claims it, and the winner appends it to its owner's queue. A plain
 * get for the fetch would race with other PEs' claims. */
#include "workload.h"

enum {
    DEGREE = 8,
    NONE = -1
};

static int vertices; /* of each PE */
static place_t *edges;
static long *parent;
static int *level;
static int *queue, *queued; /* every vertex of this PE that has been reached, in order */

/* Any PE can work out any edge, which only the check makes use of. */
static place_t edge(long from, int k)
{
    return random_place(from * DEGREE + k, vertices);
}

static void claim(place_t vertex, long from)
{
    long *const word = &parent[vertex.index];
    if (shmem_long_atomic_fetch(word, vertex.pe) == NONE &&
        shmem_long_atomic_compare_swap(word, NONE, from, vertex.pe) == NONE)
        shmem_int_p(&queue[shmem_int_atomic_fetch_inc(queued, vertex.pe)], vertex.index, vertex.pe);
}

static void search(void)
{
    if (me == 0)
        claim((place_t){0, 0}, 0);
    for (int depth = 0, next = 0;; depth++) {
        shmem_barrier_all();
        const int end = *queued;
        if (sum_of((unsigned long)(end - next)) == 0)
            return;
        for (; next < end; next++) {
            const int from = queue[next];
            level[from] = depth;
            for (int k = 0; k < DEGREE; k++)
                claim(edges[from * DEGREE + k], number_of((place_t){me, from}));
        }
    }
}

/* A vertex that was reached is one level below its parent, which has an edge to it, and none of its
 * own edges leads further down than one level. So every level is the least possible. */
static int is_right(int vertex)
{
    const long self = number_of((place_t){me, vertex});
    const long above = parent[vertex];
    if (above == NONE)
        return self != 0 && level[vertex] == NONE;
    int linked = self == 0;
    for (int k = 0; k < DEGREE; k++) {
        const place_t end = edge(self, k);
        const int depth = shmem_int_g(&level[end.index], end.pe);
        if (depth == NONE || depth > level[vertex] + 1)
            return 0;
        linked |= number_of(edge(above, k)) == self;
    }
    const int expected = self ? shmem_int_g(&level[above & INT32_MAX], (int)(above >> 32)) + 1 : 0;
    return linked && level[vertex] == expected && (expected > 0 || self == 0);
}

int main(int argc, char **argv)
{
    vertices = start(argc, argv, "vertices", 100000);
    edges = allocate(vertices * DEGREE, sizeof *edges);
    parent = allocate(vertices, sizeof *parent);
    level = allocate(vertices, sizeof *level);
    queue = allocate(vertices, sizeof *queue);
    queued = allocate(1, sizeof *queued);
    *queued = 0;
    for (int i = 0; i < vertices; i++) {
        parent[i] = level[i] = queue[i] = NONE;
        for (int k = 0; k < DEGREE; k++)
            edges[i * DEGREE + k] = edge(number_of((place_t){me, i}), k);
    }

    const double begin = common_time();
    search();
    const double time = common_time() - begin;

    int wrong = 0;
    for (int i = 0; i < vertices; i++)
        wrong |= !is_right(i);
    return finish("vertices reached", sum_of((unsigned long)*queued), time, wrong);
}
