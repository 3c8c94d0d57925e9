/* Localities from hwloc. The layout is read on first use. hwloc's own record of it takes half a MiB
 * on a large machine, so only each processor's locality is kept. */
#include <tessera/topology.h>

#include <hwloc.h>
#include <malloc.h>
#include <pthread.h>
#include <sched.h>
#include <unistd.h>

enum {
    PROCESSORS_MAX = 8192 /* Linux's */
};

typedef struct processor {
    unsigned number; /* the kernel's */
    tsr_locality_t locality;
} processor_t;

static const tsr_locality_t unknown = {{-1, -1, -1, -1}};
static const hwloc_obj_type_t types[TSR_LOCALITY_LEVELS] = {
    [TSR_PART_PACKAGE] = HWLOC_OBJ_PACKAGE,
    [TSR_PART_NUMA_NODE] = HWLOC_OBJ_NUMANODE,
    [TSR_PART_L3_CACHE] = HWLOC_OBJ_L3CACHE,
    [TSR_PART_L2_CACHE] = HWLOC_OBJ_L2CACHE};

/* In hwloc's logical order. None if the layout cannot be read: every locality is then unknown. */
static processor_t *processors;
static unsigned processor_count;
static bool is_this_machine;

static tsr_locality_t locate(hwloc_topology_t machine, hwloc_const_cpuset_t cpuset)
{
    tsr_locality_t locality = unknown;
    int sizes[TSR_LOCALITY_LEVELS];
    int found = 0;

    for (int level = 0; level < TSR_LOCALITY_LEVELS; level++) {
        hwloc_obj_t part = NULL;
        do
            part = hwloc_get_next_obj_by_type(machine, types[level], part);
        while (part && !hwloc_bitmap_isincluded(cpuset, part->cpuset));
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

static void list_processors(hwloc_topology_t machine)
{
    const unsigned count = (unsigned)hwloc_get_nbobjs_by_type(machine, HWLOC_OBJ_PU);
    processors = count ? calloc(count, sizeof *processors) : NULL;
    for (; processors && processor_count < count; processor_count++) {
        hwloc_obj_t unit = hwloc_get_obj_by_type(machine, HWLOC_OBJ_PU, processor_count);
        processors[processor_count] = (processor_t){unit->os_index, locate(machine, unit->cpuset)};
    }
    is_this_machine = hwloc_topology_is_thissystem(machine);
}

static void read_machine(void)
{
    hwloc_topology_t machine;
    if (hwloc_topology_init(&machine) != 0)
        return;
    /* PEs in different control groups must number the parts alike. */
    hwloc_topology_set_flags(machine, HWLOC_TOPOLOGY_FLAG_WHOLE_SYSTEM);
#if HWLOC_API_VERSION >= 0x20100
    /* This back end moves the caller to each processor in turn, and only repeats the kernel. */
    hwloc_topology_set_components(machine, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
#endif
    if (hwloc_topology_load(machine) == 0)
        list_processors(machine);
    hwloc_topology_destroy(machine);
    malloc_trim(0);
}

static bool have_machine(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_machine);
    return processor_count > 0;
}

/* The parts that hold both. */
static tsr_locality_t in_common(const tsr_locality_t *a, const tsr_locality_t *b)
{
    tsr_locality_t common = unknown;
    for (int level = 0, found = 0; level < TSR_LOCALITY_LEVELS && a->parts[level] >= 0; level++)
        if (tsr_locality_part(b, a->parts[level] % TSR_LOCALITY_LEVELS) == a->parts[level])
            common.parts[found++] = a->parts[level];
    return common;
}

tsr_locality_t tsr_locality_bound(void)
{
    cpu_set_t binding[PROCESSORS_MAX / CPU_SETSIZE];
    if (!have_machine() || sched_getaffinity(getpid(), sizeof binding, binding) != 0)
        return unknown;
    tsr_locality_t locality = unknown;
    for (unsigned i = 0, found = 0; i < processor_count; i++)
        if (!is_this_machine || CPU_ISSET_S(processors[i].number, sizeof binding, binding))
            locality =
                in_common(found++ ? &locality : &processors[i].locality, &processors[i].locality);
    return locality;
}

tsr_locality_t tsr_locality_of(unsigned processor)
{
    return have_machine() ? processors[processor % processor_count].locality : unknown;
}
