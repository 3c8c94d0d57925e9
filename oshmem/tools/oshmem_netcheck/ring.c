#include "ring.h"

#include "harness.h"

#include <stdio.h>
#include <stdlib.h>

ring_t ring;

static int *distances;
static unsigned distance_count;

int ring_after(int distance)
{
    return (ring.me + ring.size + distance) % ring.size;
}

/* 1 for each distance at which this PE cannot map the other's heap. */
static int *remote;

/* Prints the PEs whose mark is `wanted`, as in "0-3,6". */
static void print_pes(const int *marks, int wanted)
{
    const char *separator = "";
    for (int first = 0; first < ring.size; first++) {
        if (marks[first] != wanted)
            continue;
        int last = first;
        while (last + 1 < ring.size && marks[last + 1] == wanted)
            last++;
        printf(last > first ? "%s%d-%d" : "%s%d", separator, first, last);
        separator = ",";
        first = last;
    }
}

static void describe(const int *crosses, int crossing)
{
    static const char *const advice = "Use --host, or rehearse with --mca spml ucx.";
    if (crossing == 0) {
        printf("WARNING: all %d PEs share memory, so no network is tested. %s\n", ring.size,
               advice);
        return;
    }
    printf("PEs ");
    print_pes(crosses, 1);
    printf(" send across the network, in the first round to the PE %d after them.\n", distances[0]);
    if (crossing < ring.size) {
        printf("PEs ");
        print_pes(crosses, 0);
        printf(" share memory with that PE.\n");
    }
}

void ring_survey(void)
{
    const size_t count = (size_t)ring.size;
    int *const sums = symmetric(count * sizeof *sums);
    remote = allocate(count * sizeof *remote);
    distances = allocate(count * sizeof *distances);

    for (int distance = 0; distance < ring.size; distance++)
        sums[distance] = remote[distance] = !shmem_ptr(sums, ring_after(distance));
    shmem_int_sum_reduce(SHMEM_TEAM_WORLD, sums, sums, count);
    int most = -1;
    for (int distance = 1; distance < ring.size; distance++) {
        if (sums[distance] > most) {
            most = sums[distance];
            distance_count = 0;
        }
        if (sums[distance] == most)
            distances[distance_count++] = distance;
    }

    static int crosses;
    crosses = remote[distances[0]];
    shmem_barrier_all();
    shmem_int_fcollect(SHMEM_TEAM_WORLD, sums, &crosses, 1);
    if (ring.me == 0)
        describe(sums, most);
    fflush(stdout);
    shmem_free(sums);
}

void ring_choose(unsigned round)
{
    const int distance = distances[round % distance_count];
    ring.to = ring_after(distance);
    ring.from = ring_after(-distance);

    /* The origin is the first PE from `start` on that sends across the network, or else `start`. */
    const int start = (int)(round % (unsigned)ring.size);
    static int mine, least;
    mine = ring_after(-start) + (remote[distance] ? 0 : ring.size);
    shmem_int_min_reduce(SHMEM_TEAM_WORLD, &least, &mine, 1);
    ring.origin = (start + least) % ring.size;
    ring.target = (ring.origin + distance) % ring.size;
}
