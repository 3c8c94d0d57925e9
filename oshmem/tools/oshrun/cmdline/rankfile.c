#include "oshmem/tools/oshrun/cmdline/rankfile.h"

#include "oshmem/tools/oshrun/cmdline/handover.h"
#include "oshmem/tools/oshrun/cmdline/hosts.h"
#include "oshmem/tools/oshrun/cmdline/processors.h"

#include <netdb.h>
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

struct rank {
    char *where; /* the file and line, or NULL if the file leaves the PE out */
    char *host;
    char *slot;
};

static struct rank ranks[MAX_PES];
static int count; /* the highest rank, plus 1 */

static char *part(const char *line, regmatch_t match)
{
    return must(strndup(line + match.rm_so, (size_t)(match.rm_eo - match.rm_so)));
}

static void read_line(const regex_t *form, const char *where, const char *line)
{
    regmatch_t parts[4];
    if (!line[strspn(line, " \t")])
        return;
    if (regexec(form, line, COUNT_OF(parts), parts, 0) != 0)
        die(STATUS_USAGE,
            "%s: cannot read '%.200s'. Write one PE a line, as in: rank 0=node1 slot=2-3", where,
            line);
    const long pe = strtol(line + parts[1].rm_so, NULL, 10);
    if (pe >= MAX_PES)
        die(STATUS_USAGE, "%s: ranks end at %d.", where, MAX_PES - 1);
    if (ranks[pe].where)
        die(STATUS_USAGE, "%s: rank %ld was placed before, in %s.", where, pe, ranks[pe].where);
    char *slot = part(line, parts[3]);
    ranks[pe] =
        (struct rank){must(strdup(where)), part(line, parts[2]), processors_clean(where, slot)};
    free(slot);
    count = pe < count ? count : (int)pe + 1;
}

static void read_ranks(const char *name)
{
    regex_t form;
    if (regcomp(&form,
                "^[ \t]*rank[ \t]*([0-9]+)[ \t]*=[ \t]*([^ \t]+)[ \t]+slots?[ \t]*=[ \t]*(.*[^ "
                "\t])[ \t]*$",
                REG_EXTENDED | REG_ICASE) != 0)
        die(1, "out of memory.");
    char *text = read_text("rank file", name);
    char *rest = after_mark(text);
    for (int number = 1; *rest; number++) {
        struct words where = {0};
        words_add(&where, "%s, line %d", name, number);
        read_line(&form, where.word[0], hosts_next_line(&rest));
        words_free(&where);
    }
    if (count == 0)
        die(STATUS_USAGE, "the rank file %s places no PE.", name);
    free(text);
    regfree(&form);
}

static bool resolves(const char *host)
{
    struct addrinfo *found;
    if (getaddrinfo(host, NULL, NULL, &found) != 0)
        return false;
    freeaddrinfo(found);
    return true;
}

static bool is_listed(const struct words *names, const char *host)
{
    for (size_t i = 0; i < names->count; i++)
        if (hosts_same(names->word[i], host))
            return true;
    return false;
}

/* +nN is host number N of the job's list, or of the allocation, which only the launcher knows. */
static void check_host(struct rank *rank, const struct words *names, bool allocated)
{
    if (strncasecmp(rank->host, "+n", 2) == 0) {
        char *end;
        const unsigned long index = strtoul(rank->host + 2, &end, 10);
        if (allocated && names->count == 0)
            return;
        if (*end || end == rank->host + 2 || index >= (names->count ? names->count : 1))
            die(STATUS_USAGE, "%s: there is no host %s. The job has %zu, numbered from 0.",
                rank->where, rank->host, names->count ? names->count : 1);
        free(rank->host);
        rank->host = must(strdup(names->count ? names->word[index] : "localhost"));
    } else if (names->count > 0 && !is_listed(names, rank->host)) {
        die(STATUS_USAGE, "%s: the host %s is not among those of --host or --hostfile.",
            rank->where, rank->host);
    } else if (names->count == 0 && !hosts_same(rank->host, "localhost") && !resolves(rank->host)) {
        die(STATUS_USAGE,
            "%s: no host named %s is known. If only ssh knows that name, list the job's hosts with "
            "--host.",
            rank->where, rank->host);
    }
}

void rankfile_read(struct options *options)
{
    const char *name = options->binding.rankfile;
    if (!name)
        return;
    if (options->binding.map_text || options->binding.cpu_set)
        die(STATUS_USAGE,
            "a rank file places every PE, so --map-by, -N and --cpu-set cannot go with it.");
    read_ranks(name);
    if (options->program_count == 1 && options->programs->pes == 0)
        options->programs->pes = count;

    struct hosts hosts = {0};
    for (size_t i = 0; i < options->program_count; i++) {
        struct hosts own = {0};
        hosts_read(&own, &options->programs[i]);
        for (size_t k = 0; k < own.names.count; k++)
            words_add(&hosts.names, "%s", own.names.word[k]);
        hosts_free(&own);
    }
    const bool allocated = handover_in_allocation();
    struct words lines = {0};
    for (int pe = 0; pe < options_total_pes(options); pe++) {
        struct rank *rank = &ranks[pe];
        if (!rank->where)
            die(STATUS_USAGE, "the rank file %s has no line for rank %d.", name, pe);
        if (pe == 0 || strcmp(rank->host, rank[-1].host) != 0)
            check_host(rank, &hosts.names, allocated);
        words_add(&lines, "rank %d=%s slot=%s", pe, rank->host, rank->slot);
        if (hosts.names.count == 0 && !allocated)
            words_add(&options->programs->hosts, "%s", rank->host);
    }
    options->binding.rankfile = hosts_write_copy(&lines);
    words_free(&lines);
    hosts_free(&hosts);
}

void rankfile_warn(const struct options *options)
{
    const int pes = options->binding.rankfile ? options_total_pes(options) : 0;
    for (int pe = 0; pe < pes; pe++)
        if (processors_warn(&options->binding, ranks[pe].where, ranks[pe].slot))
            return;
}

void rankfile_bind(struct options *options)
{
    if (!options->binding.rankfile)
        return;
    const int pes = options_total_pes(options);
    hwloc_cpuset_t *places = (hwloc_cpuset_t *)must(calloc((size_t)pes, sizeof(hwloc_cpuset_t)));
    for (int pe = 0; pe < pes; pe++)
        places[pe] = processors_parse(&options->binding, ranks[pe].where, ranks[pe].slot);
    options->binding.places = places;
}
