/* Mapping gives a PE an object (a package, say) and the next free cores in it. Binding then widens
 * those cores to whole objects of its level. When cores run out, mapping starts over. */
#include "oshmem/tools/oshrun/cmdline/binding.h"

#include "oshmem/tools/oshrun/util/util.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

struct level {
    const char *name;
    hwloc_obj_type_t type;
};

static const struct level levels[] = {
    {"none", HWLOC_OBJ_MACHINE},    {"slot", HWLOC_OBJ_MACHINE},    {"node", HWLOC_OBJ_MACHINE},
    {"board", HWLOC_OBJ_MACHINE},   {"hwthread", HWLOC_OBJ_PU},     {"core", HWLOC_OBJ_CORE},
    {"l1cache", HWLOC_OBJ_L1CACHE}, {"l2cache", HWLOC_OBJ_L2CACHE}, {"l3cache", HWLOC_OBJ_L3CACHE},
    {"numa", HWLOC_OBJ_NUMANODE},   {"socket", HWLOC_OBJ_PACKAGE},  {"package", HWLOC_OBJ_PACKAGE},
};

/* Open MPI's qualifiers that change nothing on one node that may always be oversubscribed. */
static const char *const idle_qualifiers[] = {
    "oversubscribe", "nooversubscribe", "overload-allowed",
    "overload",      "no-overload",     "if-supported",
    "span",          "inherit",         "noinherit",
    "corecpus",
};

static const struct level *parse_level(const char *option, const char *name)
{
    for (size_t i = 0; i < COUNT_OF(levels); i++) {
        size_t length = strlen(levels[i].name);
        if (strncasecmp(name, levels[i].name, length) == 0 &&
            (!name[length] || strcasecmp(name + length, "s") == 0))
            return &levels[i];
    }
    die(STATUS_USAGE,
        "%s does not know '%s'. Use none, hwthread, core, l1cache, l2cache, l3cache, "
        "numa, package, socket, slot or node.",
        option, name);
}

static void parse_qualifier(struct binding_policy *policy, const char *option, const char *word)
{
    if (strncasecmp(word, "pe=", 3) == 0) {
        policy->cores_per_pe = parse_count("PE=", word + 3);
        return;
    }
    if (strcasecmp(word, "hwtcpus") == 0) {
        policy->hwthreads = true;
        return;
    }
    for (size_t i = 0; i < COUNT_OF(idle_qualifiers); i++)
        if (strcasecmp(word, idle_qualifiers[i]) == 0)
            return;
    die(STATUS_USAGE, "%s does not know the qualifier '%s'. See oshrun(1) for PE=n and the others.",
        option, word);
}

/* Reads [ppr:N:][LEVEL][:QUALIFIER]... */
static const struct level *parse(struct binding_policy *policy, const char *option,
                                 const char *text, int *pes_per_object)
{
    struct words parts = {0};
    words_split(&parts, text, ":,");
    size_t next = 0;
    if (pes_per_object && parts.count > 0 && strcasecmp(parts.word[0], "ppr") == 0) {
        if (parts.count < 3)
            die(STATUS_USAGE, "%s %s is incomplete. Write ppr:N:LEVEL, as in ppr:2:package.",
                option, text);
        *pes_per_object = parse_count("ppr:", parts.word[1]);
        next = 2;
    }
    const struct level *level = NULL;
    if (text[0] != ':')
        level = parse_level(option, next < parts.count ? parts.word[next++] : text);
    for (; next < parts.count; next++)
        parse_qualifier(policy, option, parts.word[next]);
    words_free(&parts);
    return level;
}

void binding_parse_map(struct binding_policy *policy, const char *text)
{
    if (policy->map_text && strcasecmp(policy->map_text, text) != 0)
        (void)fprintf(stderr,
                      "oshrun: warning: the mapping %s replaces %s. Give only one, as in --map-by "
                      "ppr:2:node:PE=4.\n",
                      text, policy->map_text);
    free(policy->map_text);
    policy->map_text = must(strdup(text));
    policy->pes_per_object = 0;
    policy->map = parse(policy, "--map-by", text, &policy->pes_per_object);
}

void binding_parse_bind(struct binding_policy *policy, const char *text)
{
    free(policy->bind_text);
    policy->bind_text = must(strdup(text));
    policy->bind = parse(policy, "--bind-to", text, NULL);
}

hwloc_topology_t binding_topology(void)
{
    static hwloc_topology_t topology;
    if (topology)
        return topology;

    /* hwloc's plug-ins find devices, which binding does not need, and take longer to load than the
     * rest of the start. The PEs inherit the setting, as each of them reads the topology too. */
    setenv(BINDING_PLUGINS_VARIABLE, "/nonexistent", 0);
    if (hwloc_topology_init(&topology) != 0 || hwloc_topology_load(topology) != 0)
        die(1, "hwloc cannot read this machine's topology: %s.", strerror(errno));

    hwloc_cpuset_t allowed = must(hwloc_bitmap_alloc());
    if (hwloc_get_cpubind(topology, allowed, HWLOC_CPUBIND_THREAD) != 0 ||
        hwloc_topology_restrict(topology, allowed, HWLOC_RESTRICT_FLAG_REMOVE_CPULESS) != 0)
        die(1, "hwloc cannot tell which processors oshrun may use: %s.", strerror(errno));
    hwloc_bitmap_free(allowed);
    return topology;
}

static hwloc_obj_type_t map_type(const struct binding_policy *policy)
{
    return policy->map ? policy->map->type : HWLOC_OBJ_MACHINE;
}

bool binding_maps_inside_nodes(const struct binding_policy *policy)
{
    hwloc_obj_type_t map = map_type(policy);
    return map != HWLOC_OBJ_MACHINE && (map != HWLOC_OBJ_CORE || policy->pes_per_object);
}

/* Where a machine lacks a level, as virtual ones lack caches, the nearest one stands in. */
static int depth_of(hwloc_obj_type_t type)
{
    if (type == HWLOC_OBJ_CORE)
        return hwloc_get_type_or_below_depth(binding_topology(), type);
    return hwloc_get_type_or_above_depth(binding_topology(), type);
}

static int count_at(int depth)
{
    return (int)hwloc_get_nbobjs_by_depth(binding_topology(), depth);
}

static int core_depth(const struct binding_policy *policy)
{
    bool threads = policy->hwthreads || map_type(policy) == HWLOC_OBJ_PU;
    return depth_of(threads ? HWLOC_OBJ_PU : HWLOC_OBJ_CORE);
}

int binding_core_count(const struct binding_policy *policy)
{
    return count_at(core_depth(policy));
}

int binding_default_pes(const struct binding_policy *policy)
{
    if (policy->pes_per_object)
        return policy->pes_per_object * count_at(depth_of(map_type(policy)));
    int pes = binding_core_count(policy) / (policy->cores_per_pe ? policy->cores_per_pe : 1);
    return pes > 0 ? pes : 1;
}

/* Adds `count` of the cores in `within`, from number `first` on and wrapping around. With
 * `one_thread` it takes one hardware thread of each, and the next one on the next lap. */
static void add_cores(hwloc_cpuset_t cpus, hwloc_const_cpuset_t within, int depth, long first,
                      int count, bool one_thread)
{
    hwloc_topology_t topology = binding_topology();
    long cores = hwloc_get_nbobjs_inside_cpuset_by_depth(topology, within, depth);
    if (cores == 0) /* the object is part of a core */
        hwloc_bitmap_or(cpus, cpus, within);
    for (long i = first; cores > 0 && i < first + count; i++) {
        hwloc_obj_t core =
            hwloc_get_obj_inside_cpuset_by_depth(topology, within, depth, (unsigned)(i % cores));
        if (one_thread)
            core = hwloc_get_obj_inside_cpuset_by_type(
                topology, core->cpuset, HWLOC_OBJ_PU,
                (unsigned)(i / cores % hwloc_bitmap_weight(core->cpuset)));
        hwloc_bitmap_or(cpus, cpus, core->cpuset);
    }
}

static void widen(hwloc_cpuset_t cpus, hwloc_obj_type_t type)
{
    hwloc_obj_t object = NULL;
    while ((object = hwloc_get_next_obj_by_depth(binding_topology(), depth_of(type), object)))
        if (hwloc_bitmap_intersects(cpus, object->cpuset))
            hwloc_bitmap_or(cpus, cpus, object->cpuset);
}

/* The default. Pinning an uneven load would make the whole job wait for the fullest core. */
static hwloc_cpuset_t equal_share(const struct binding_policy *policy, int pe, int pes)
{
    int cores = binding_core_count(policy);
    if (pes > cores && pes % cores != 0)
        return NULL;
    hwloc_cpuset_t cpus = must(hwloc_bitmap_alloc());
    add_cores(cpus, hwloc_get_root_obj(binding_topology())->cpuset, core_depth(policy),
              pes > cores ? pe : (long)pe * cores / pes, pes > cores ? 1 : cores / pes, false);
    return cpus;
}

static hwloc_cpuset_t map_and_bind(const struct binding_policy *policy, int pe, int pes)
{
    hwloc_obj_type_t map = map_type(policy);
    if (policy->bind && policy->bind->type == HWLOC_OBJ_MACHINE)
        return NULL;
    if (!policy->bind && !policy->cores_per_pe && map == HWLOC_OBJ_MACHINE)
        return equal_share(policy, pe, pes);

    /* A PE with several cores does not fit in one, so those are dealt from the whole machine. */
    bool by_core = map == HWLOC_OBJ_CORE || map == HWLOC_OBJ_PU;
    int depth = depth_of(by_core && policy->cores_per_pe ? HWLOC_OBJ_MACHINE : map);
    int objects = count_at(depth);
    int run = policy->pes_per_object ? policy->pes_per_object : 1;
    hwloc_obj_t object =
        hwloc_get_obj_by_depth(binding_topology(), depth, (unsigned)(pe / run % objects));
    long place = pe / run / objects * run + pe % run; /* among the PEs of this object */
    int width = policy->cores_per_pe ? policy->cores_per_pe : 1;

    hwloc_cpuset_t cpus = must(hwloc_bitmap_alloc());
    add_cores(cpus, object->cpuset, core_depth(policy), place * width, width,
              policy->bind && policy->bind->type == HWLOC_OBJ_PU);
    if (policy->bind)
        widen(cpus, policy->bind->type);
    else if (!policy->cores_per_pe)
        widen(cpus, map);
    return cpus;
}

hwloc_cpuset_t binding_choose(const struct binding_policy *policy, int pe, int pes)
{
    if (policy->places)
        return must(hwloc_bitmap_dup(policy->places[pe]));
    hwloc_cpuset_t cpus = map_and_bind(policy, pe, pes);
    if (!cpus && policy->cpu_set)
        return must(hwloc_bitmap_dup(hwloc_get_root_obj(binding_topology())->cpuset));
    return cpus;
}

void binding_report(int pe, hwloc_const_cpuset_t cpus)
{
    char *list = NULL;
    if (!cpus)
        (void)fprintf(stderr, "oshrun: PE %d is not bound\n", pe);
    else if (hwloc_bitmap_list_asprintf(&list, cpus) >= 0)
        (void)fprintf(stderr, "oshrun: PE %d is bound to CPU%s %s\n", pe,
                      hwloc_bitmap_weight(cpus) > 1 ? "s" : "", list);
    free(list);
}
