/* A process bound to some processors of a made-up machine is in the parts that hold them all. hwloc
 * is told that the machine is this one, and the binding is made up too. */
#include "check.h"

#include <sched.h>
#include <tessera/topology.h>

static int first, last;

int sched_getaffinity(pid_t pid, size_t cpusetsize, cpu_set_t *cpuset)
{
    (void)pid;
    CPU_ZERO_S(cpusetsize, cpuset);
    CPU_SET_S(first, cpusetsize, cpuset);
    CPU_SET_S(last, cpusetsize, cpuset);
    return 0;
}

int main(void)
{
    CHECK_EQ(setenv("HWLOC_SYNTHETIC", "package:2 numa:2 l3:2 l2:2 pu:2", 1), 0);
    CHECK_EQ(setenv("HWLOC_THISSYSTEM", "1", 1), 0);
    for (first = 0; first < 32; first++) {
        for (last = 0; last < 32; last++) {
            const tsr_locality_t own = tsr_locality_of((unsigned)first);
            const tsr_locality_t bound = tsr_locality_bound();
            for (int level = 0; level < TSR_LOCALITY_LEVELS; level++) {
                const int each = 16 >> level;
                CHECK_EQ(own.parts[level], first / each * TSR_LOCALITY_LEVELS + level);
                CHECK_EQ(bound.parts[level], first / each == last / each ? own.parts[level] : -1);
            }
            CHECK_EQ(tsr_locality_domain(&own), own.parts[TSR_PART_L3_CACHE]);
        }
    }
    return 0;
}
