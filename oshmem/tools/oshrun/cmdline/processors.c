#include "oshmem/tools/oshrun/cmdline/processors.h"

#include "oshmem/tools/oshrun/util/util.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The objects that a list counts. */
struct range {
    const char *name;
    hwloc_obj_type_t type;
    hwloc_const_cpuset_t within;
};

/* A number that a list names and this host lacks. */
struct absence {
    const char *name; /* of the object, or NULL if none is absent */
    long number;
    int count; /* of those that exist */
};

static long read_number(const char *where, const char *item, char **next)
{
    if (!isdigit((unsigned char)**next))
        die(STATUS_USAGE, "%s: cannot read '%.200s'. Write numbers and ranges, as in 0,2-3.", where,
            item);
    return strtol(*next, next, 10);
}

/* Reads N, N-M or *, which is all of `count`, and returns the last number. */
static long read_item(const char *where, char *item, int count, long *first)
{
    *first = 0;
    if (strcmp(item, "*") == 0)
        return count - 1;
    char *next = item;
    long last = *first = read_number(where, item, &next);
    if (*next == '-') {
        next++;
        last = read_number(where, item, &next);
    }
    if (*next || last < *first)
        die(STATUS_USAGE, "%s: '%.200s' is not a number or a rising range.", where, item);
    return last;
}

static char *clean_list(const char *where, const char *text, const char *name)
{
    struct words items = {0};
    words_split(&items, text, ", \t\r\n");
    if (items.count == 0)
        die(STATUS_USAGE, "%s names no %s.", where, name);
    long first;
    for (size_t i = 0; i < items.count; i++)
        read_item(where, items.word[i], 0, &first);
    char *list = words_join(&items, ',');
    words_free(&items);
    return list;
}

/* Elsewhere a blank separates items, as a comma does. */
static char *without_blanks_at_dashes(const char *text)
{
    char *result = must(strdup(text));
    char *end = result;
    while (*text) {
        const size_t blanks = strspn(text, " \t");
        if (blanks > 0 && (text[blanks] == '-' || (end > result && end[-1] == '-')))
            text += blanks;
        else
            for (size_t left = blanks ? blanks : 1; left > 0; left--)
                *end++ = *text++;
    }
    *end = '\0';
    return result;
}

char *processors_clean(const char *where, const char *text)
{
    struct words groups = {0};
    struct words clean = {0};
    char *tight = without_blanks_at_dashes(text);
    words_split(&groups, tight, ";");
    if (groups.count == 0)
        die(STATUS_USAGE, "%s names no core.", where);
    for (size_t i = 0; i < groups.count; i++) {
        char *rest = groups.word[i];
        char *packages =
            strchr(rest, ':') ? clean_list(where, strsep(&rest, ":"), "package") : NULL;
        char *cores = clean_list(where, rest, "core");
        if (!packages && strcmp(cores, "*") == 0) /* alone, Open MPI 4 takes it for core 0 */
            packages = must(strdup("*"));
        words_add(&clean, "%s%s%s", packages ? packages : "", packages ? ":" : "", cores);
        free(packages);
        free(cores);
    }
    char *result = words_join(&clean, ';');
    words_free(&clean);
    words_free(&groups);
    free(tight);
    return result;
}

/* The logical numbers that a clean list names. The caller frees them. */
static hwloc_bitmap_t read_list(const char *text, const struct range *range,
                                struct absence *absence)
{
    const int count =
        hwloc_get_nbobjs_inside_cpuset_by_type(binding_topology(), range->within, range->type);
    hwloc_bitmap_t chosen = must(hwloc_bitmap_alloc());
    struct words items = {0};
    words_split(&items, text, ",");
    for (size_t i = 0; i < items.count; i++) {
        long first;
        const long last = read_item(text, items.word[i], count, &first);
        if (last < count)
            hwloc_bitmap_set_range(chosen, (unsigned)first, (int)last);
        else if (!absence->name)
            *absence = (struct absence){range->name, last, count};
    }
    words_free(&items);
    return chosen;
}

static hwloc_const_cpuset_t cpus_of(const struct range *range, int number)
{
    return hwloc_get_obj_inside_cpuset_by_type(binding_topology(), range->within, range->type,
                                               (unsigned)number)
        ->cpuset;
}

static void add_list(hwloc_cpuset_t cpus, const char *text, const struct range *range,
                     struct absence *absence)
{
    hwloc_bitmap_t chosen = read_list(text, range, absence);
    for (int i = -1; (i = hwloc_bitmap_next(chosen, i)) >= 0;)
        hwloc_bitmap_or(cpus, cpus, cpus_of(range, i));
    hwloc_bitmap_free(chosen);
}

static hwloc_cpuset_t find(const struct binding_policy *policy, const char *text,
                           struct absence *absence)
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
            add_list(cpus, groups.word[i], &cores, absence);
            continue;
        }
        *colon = '\0';
        hwloc_bitmap_t chosen = read_list(groups.word[i], &packages, absence);
        for (int package = -1; (package = hwloc_bitmap_next(chosen, package)) >= 0;) {
            cores.within = cpus_of(&packages, package);
            add_list(cpus, colon + 1, &cores, absence);
        }
        hwloc_bitmap_free(chosen);
    }
    words_free(&groups);
    return cpus;
}

hwloc_cpuset_t processors_parse(const struct binding_policy *policy, const char *where,
                                const char *text)
{
    struct absence absence = {0};
    hwloc_cpuset_t cpus = find(policy, text, &absence);
    if (absence.name)
        die(STATUS_USAGE, "%s: there is no %s %ld. Those that oshrun may use here are 0 to %d.",
            where, absence.name, absence.number, absence.count - 1);
    return cpus;
}

bool processors_warn(const struct binding_policy *policy, const char *where, const char *text)
{
    struct absence absence = {0};
    const bool was_set = getenv(BINDING_PLUGINS_VARIABLE);
    hwloc_bitmap_free(find(policy, text, &absence));
    if (!was_set) /* the launcher may need them */
        unsetenv(BINDING_PLUGINS_VARIABLE);
    if (absence.name)
        (void)fprintf(stderr,
                      "oshrun: warning: %s: there is no %s %ld here. If the PE's host has none "
                      "either, mpirun may fail with no message.\n",
                      where, absence.name, absence.number);
    return absence.name;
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
