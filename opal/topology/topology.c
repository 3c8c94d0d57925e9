/* Localities from hwloc. The layout is read on first use and kept for the life of the process. */
#include <tessera/topology.h>

#include <hwloc.h>
#include <pthread.h>

static hwloc_topology_t machine; /* NULL if it cannot be read: every locality is then unknown */

static void load_machine(void)
{
    hwloc_topology_t topology;
    if (hwloc_topology_init(&topology) != 0)
        return;
    /* PEs in different control groups must number the parts alike. */
    hwloc_topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_WHOLE_SYSTEM);
#if HWLOC_API_VERSION >= 0x20100
    /* This back end moves the caller to each processor in turn, and only repeats the kernel. */
    hwloc_topology_set_components(topology, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
#endif
    if (hwloc_topology_load(topology) == 0)
        machine = topology;
    else
        hwloc_topology_destroy(topology);
}

static bool have_machine(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_machine);
    return machine != NULL;
}

/* `processors` may be NULL for unknown. */
static tsr_locality_t locate(hwloc_const_cpuset_t processors)
{
    static const hwloc_obj_type_t types[TSR_LOCALITY_LEVELS] = {
        HWLOC_OBJ_PACKAGE, HWLOC_OBJ_NUMANODE, HWLOC_OBJ_L3CACHE, HWLOC_OBJ_L2CACHE};
    tsr_locality_t locality;
    int sizes[TSR_LOCALITY_LEVELS];
    int found = 0;

    for (int level = 0; level < TSR_LOCALITY_LEVELS; level++)
        locality.parts[level] = -1;
    for (int level = 0; processors && level < TSR_LOCALITY_LEVELS; level++) {
        hwloc_obj_t part = NULL;
        do
            part = hwloc_get_next_obj_by_type(machine, types[level], part);
        while (part && !hwloc_bitmap_isincluded(processors, part->cpuset));
        if (!part)
            continue;

        /* Machines differ in whether a NUMA node holds caches or a cache holds NUMA nodes. */
        const int size = hwloc_bitmap_weight(part->cpuset);
        int at = found++;
        for (; at > 0 && sizes[at - 1] < size; at--) {
            sizes[at] = sizes[at - 1];
            locality.parts[at] = locality.parts[at - 1];
        }
        sizes[at] = size;
        locality.parts[at] = (int32_t)part->logical_index * TSR_LOCALITY_LEVELS + level;
    }
    return locality;
}

tsr_locality_t tsr_locality_bound(void)
{
    hwloc_cpuset_t binding = have_machine() ? hwloc_bitmap_alloc() : NULL;
    const bool known = binding && hwloc_get_cpubind(machine, binding, HWLOC_CPUBIND_PROCESS) == 0;
    const tsr_locality_t locality = locate(known ? binding : NULL);
    hwloc_bitmap_free(binding);
    return locality;
}

tsr_locality_t tsr_locality_of(unsigned processor)
{
    const int count = have_machine() ? hwloc_get_nbobjs_by_type(machine, HWLOC_OBJ_PU) : 0;
    if (count <= 0)
        return locate(NULL);
    return locate(
        hwloc_get_obj_by_type(machine, HWLOC_OBJ_PU, processor % (unsigned)count)->cpuset);
}
