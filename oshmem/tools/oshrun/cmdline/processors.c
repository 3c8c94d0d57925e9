#include "oshmem/tools/oshrun/cmdline/processors.h"

#include "oshmem/tools/oshrun/util/util.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* The objects that a list counts. */
struct range {
    const char *name;
    hwloc_obj_type_t type;
    hwloc_const_cpuset_t within;
};

static long read_number(const char *where, const char *item, char **next)
{
    if (!isdigit((unsigned char)**next))
        die(STATUS_USAGE, "%s: cannot read '%.200s'. Write numbers and ranges, as in 0,2-3.", where,
            item);
    return strtol(*next, next, 10);
}

/* The logical numbers that a list names. The caller frees them. */
static hwloc_bitmap_t read_list(const char *where, const char *text, const struct range *range)
{
    const int count =
        hwloc_get_nbobjs_inside_cpuset_by_type(binding_topology(), range->within, range->type);
    hwloc_bitmap_t chosen = must(hwloc_bitmap_alloc());
    struct words items = {0};
    words_split(&items, text, ", \t");
    for (size_t i = 0; i < items.count; i++) {
        const char *item = items.word[i];
        const bool all = strcmp(item, "*") == 0;
        char *next = items.word[i] + all;
        const long first = all ? 0 : read_number(where, item, &next);
        long last = all ? count - 1 : first;
        if (!all && *next == '-') {
            next++;
            last = read_number(where, item, &next);
        }
        if (*next || last < first)
            die(STATUS_USAGE, "%s: '%.200s' is not a number or a rising range.", where, item);
        if (last >= count)
            die(STATUS_USAGE, "%s: there is no %s %ld. Those that oshrun may use here are 0 to %d.",
                where, range->name, last, count - 1);
        hwloc_bitmap_set_range(chosen, (unsigned)first, (int)last);
    }
    if (items.count == 0)
        die(STATUS_USAGE, "%s names no %s.", where, range->name);
    words_free(&items);
    return chosen;
}

static hwloc_const_cpuset_t cpus_of(const struct range *range, int number)
{
    return hwloc_get_obj_inside_cpuset_by_type(binding_topology(), range->within, range->type,
                                               (unsigned)number)
        ->cpuset;
}

static void add_list(hwloc_cpuset_t cpus, const char *where, const char *text,
                     const struct range *range)
{
    hwloc_bitmap_t chosen = read_list(where, text, range);
    for (int i = -1; (i = hwloc_bitmap_next(chosen, i)) >= 0;)
        hwloc_bitmap_or(cpus, cpus, cpus_of(range, i));
    hwloc_bitmap_free(chosen);
}

hwloc_cpuset_t processors_parse(const struct binding_policy *policy, const char *where,
                                const char *text)
{
    hwloc_topology_t topology = binding_topology();
    const bool threads = policy->hwthreads || !hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_CORE);
    const struct range packages = {"package", HWLOC_OBJ_PACKAGE,
                                   hwloc_get_root_obj(topology)->cpuset};
    hwloc_cpuset_t cpus = must(hwloc_bitmap_alloc());
    struct words groups = {0};
    words_split(&groups, text, ";");
    for (size_t i = 0; i < groups.count; i++) {
        struct range cores = {threads ? "hardware thread" : "core",
                              threads ? HWLOC_OBJ_PU : HWLOC_OBJ_CORE, packages.within};
        char *colon = strchr(groups.word[i], ':');
        if (!colon) {
            add_list(cpus, where, groups.word[i], &cores);
            continue;
        }
        *colon = '\0';
        hwloc_bitmap_t chosen = read_list(where, groups.word[i], &packages);
        for (int package = -1; (package = hwloc_bitmap_next(chosen, package)) >= 0;) {
            cores.within = cpus_of(&packages, package);
            add_list(cpus, where, colon + 1, &cores);
        }
        hwloc_bitmap_free(chosen);
    }
    if (groups.count == 0)
        die(STATUS_USAGE, "%s names no core.", where);
    words_free(&groups);
    return cpus;
}

void processors_restrict(const struct binding_policy *policy)
{
    if (!policy->cpu_set)
        return;
    hwloc_cpuset_t cpus = processors_parse(policy, "--cpu-set", policy->cpu_set);
    if (hwloc_topology_restrict(binding_topology(), cpus, HWLOC_RESTRICT_FLAG_REMOVE_CPULESS) != 0)
        die(1, "hwloc cannot keep to --cpu-set %s: %s.", policy->cpu_set, strerror(errno));
    hwloc_bitmap_free(cpus);
}
