/* Which processors each PE may use: --map-by, --bind-to and their default. */
#ifndef OSHRUN_BINDING_H
#define OSHRUN_BINDING_H

#include <hwloc.h>
#include <stdbool.h>

#define BINDING_PLUGINS_VARIABLE "HWLOC_PLUGINS_PATH"

struct level;

struct binding_policy {
    char *map_text; /* as given, for a hand-over; NULL if not given */
    char *bind_text;
    const struct level *map;
    const struct level *bind;
    int pes_per_object; /* ppr:N, or 0 */
    int cores_per_pe;   /* PE=n, or 0 */
    char *cpu_set;
    const char *rankfile;
    hwloc_cpuset_t *places; /* by PE, from the rank file */
    bool hwthreads;         /* count hardware threads as cores */
};

void binding_parse_map(struct binding_policy *policy, const char *text);
void binding_parse_bind(struct binding_policy *policy, const char *text);

/* Whether the mapping needs more than dealing PEs to hosts and their cores. */
bool binding_maps_inside_nodes(const struct binding_policy *policy);

/* The part of this machine that oshrun's own affinity mask allows. */
hwloc_topology_t binding_topology(void);

int binding_core_count(const struct binding_policy *policy);

/* How many PEs to start when no count is given. */
int binding_default_pes(const struct binding_policy *policy);

/* The processors of one PE out of `pes`, or NULL to leave it unbound. The caller frees them. */
hwloc_cpuset_t binding_choose(const struct binding_policy *policy, int pe, int pes);

void binding_report(int pe, hwloc_const_cpuset_t cpus);

#endif
