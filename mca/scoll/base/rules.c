/* The rules file: reads it, checks that all PEs read the same, and finds a call's rules.
 *
 *     tessera-rules 1
 *     # operation  PEs  bytes  module  algorithm  [shared|spread]
 *     reduce       2-8  64k-   basic   ring
 */
#include "mca/scoll/base/chain.h"
#include "opal/mca/lines.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

/* Rules are searched one by one at each call. */
enum {
    RULE_LIMIT = 1000
};

enum {
    OPERATION,
    PES,
    BYTES,
    MODULE,
    ALGORITHM,
    PLACE,
    FIELDS
};

typedef enum place {
    ANYWHERE,
    SHARED,
    SPREAD
} place_t;

typedef struct range {
    size_t low, high;
} range_t;

typedef struct rule {
    range_t pes;
    range_t bytes;
    place_t place;
    const tsr_bound_algorithm_t *bound;
} rule_t;

static struct rules {
    rule_t *of[TSR_COLL_OPS];
    size_t count[TSR_COLL_OPS];
    uint64_t digest;
    const char *path;
    bool versioned;
} rules;

/* FNV-1a, over what the rules mean rather than how they are written. */
static void digest(uint64_t value)
{
    for (int shift = 0; shift < 64; shift += 8)
        rules.digest = (rules.digest ^ (value >> shift & 0xff)) * UINT64_C(0x100000001b3);
}

static bool parse_count(const char *text, size_t *count)
{
    *count = strtoul(text, NULL, 10);
    return *text && !text[strspn(text, "0123456789")] && *count > 0 && *count <= INT_MAX;
}

static range_t parse_range(const char *where, const char *text, const char *what,
                           bool (*parse)(const char *, size_t *))
{
    range_t range = {0, SIZE_MAX};
    if (!strcmp(text, "*"))
        return range;
    char *const low = strndupa(text, strcspn(text, "-"));
    const char *const high = text[strlen(low)] ? text + strlen(low) + 1 : low;
    if (!parse(low, &range.low) || (*high && !parse(high, &range.high)) || range.low > range.high)
        tsr_fatal(where,
                  "\"%s\" is not a range of %s.\nWrite N, LOW-HIGH, LOW- or *, without spaces.",
                  text, what);
    return range;
}

static tsr_coll_op_t parse_operation(const char *where, const char *text)
{
    for (tsr_coll_op_t op = 0; op < TSR_COLL_OPS; op++)
        if (!strcasecmp(text, tsr_coll_name(op)))
            return op;
    tsr_fatal(where,
              "\"%s\" is not an operation.\n"
              "Use barrier, broadcast, collect, fcollect, alltoall, reduce, scan or exchange.",
              text);
}

static place_t parse_place(const char *where, const char *text)
{
    if (!text)
        return ANYWHERE;
    if (strcasecmp(text, "shared") != 0 && strcasecmp(text, "spread") != 0)
        tsr_fatal(where, "\"%s\" follows the algorithm.\nOnly shared, spread or a # comment may.",
                  text);
    return strcasecmp(text, "shared") ? SPREAD : SHARED;
}

/* Whether the component lies beside one that is loaded. */
static bool is_installed(const char *module)
{
    for (size_t i = 0; i < tsr_scoll_framework.count; i++) {
        const char *const loaded = tsr_scoll_framework.entries[i].path;
        const char *const slash = strrchr(loaded, '/');
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%.*smca_scoll_%s.so", slash ? (int)(slash - loaded) + 1 : 0,
                 loaded, module);
        if (access(path, F_OK) == 0)
            return true;
    }
    return false;
}

/* NULL for a component that this job leaves out: one file serves every selection. */
static const tsr_bound_algorithm_t *parse_algorithm(const char *where, tsr_coll_op_t op,
                                                    char *module, const char *algorithm)
{
    const tsr_bound_algorithm_t *const bound = tsr_algorithm_find(op, module, algorithm);
    if (bound)
        return bound;
    char known[1024] = "";
    bool selected = false;
    const tsr_candidate_t *candidate;
    for (size_t i = 0; (candidate = tsr_scoll_candidate(i)); i++) {
        const size_t length = strlen(known);
        selected |= !strcasecmp(candidate->module, module);
        if (candidate->op == op)
            snprintf(known + length, sizeof known - length, "%s%s %s", length ? ", " : "",
                     candidate->module, candidate->algorithm);
    }
    if (selected)
        tsr_fatal(where, "module %s has no %s algorithm \"%s\".\nChoose from: %s.", module,
                  tsr_coll_name(op), algorithm, known);
    for (char *c = module; *c; c++)
        *c = (char)(*c >= 'A' && *c <= 'Z' ? *c - 'A' + 'a' : *c);
    if (!is_installed(module))
        tsr_fatal(where,
                  "there is no scoll module \"%s\".\n"
                  "Add its folder to mca_base_component_path, or choose from: %s.",
                  module, known);
    return NULL;
}

static void add_rule(const char *where, char *const fields[FIELDS])
{
    const tsr_coll_op_t op = parse_operation(where, fields[OPERATION]);
    rule_t rule;
    rule.pes = parse_range(where, fields[PES], "PE counts", parse_count);
    rule.bytes = parse_range(where, fields[BYTES], "sizes", tsr_parse_size);
    rule.bound = parse_algorithm(where, op, fields[MODULE], fields[ALGORITHM]);
    rule.place = parse_place(where, fields[PLACE]);
    if (op == TSR_COLL_COLLECT && (rule.bytes.low || rule.bytes.high != SIZE_MAX))
        tsr_fatal(where,
                  "a collect cannot be chosen by size (\"%s\"): each PE has its own.\n"
                  "Write * for its bytes.",
                  fields[BYTES]);
    if (op == TSR_COLL_SYNC && rule.bytes.low)
        tsr_fatal(where, "a barrier never has \"%s\" bytes.\nWrite * for its bytes.",
                  fields[BYTES]);
    if (!rule.bound)
        return;
    if (rules.count[op] == RULE_LIMIT)
        tsr_fatal(where, "an operation can have at most %d rules.", RULE_LIMIT);
    if (!rules.of[op])
        rules.of[op] = tsr_calloc(RULE_LIMIT, sizeof rule);
    rules.of[op][rules.count[op]++] = rule;

    const size_t numbers[] = {op,         rule.pes.low,    rule.pes.high,     rule.bytes.low,
                              rule.place, rule.bytes.high, rule.bound->module};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        digest(numbers[i]);
    for (const char *c = rule.bound->candidate.algorithm; *c; c++)
        digest((unsigned char)*c);
}

static void read_line(char *text, const char *path, int number, void *unused)
{
    (void)unused;
    static const char spaces[] = " \t\f\v";
    /* Messages cut their prefix short, and must not lose the number. */
    char where[200];
    const size_t excess = strlen(path) - tsr_min(strlen(path), sizeof where - 20);
    snprintf(where, sizeof where, "%s%s:%d", excess ? "..." : "", path + excess, number);

    char *fields[FIELDS] = {0};
    int count = 0;
    char *rest;
    for (char *word = strtok_r(text, spaces, &rest); word; word = strtok_r(NULL, spaces, &rest))
        if (count++ < FIELDS)
            fields[count - 1] = word;

    if (count == 2 && !strcasecmp(fields[0], "tessera-rules")) {
        if (strcmp(fields[1], "1") != 0)
            tsr_fatal(where,
                      "these rules have version %s, and this library reads version 1.\n"
                      "Write them anew with oshmem_tune.",
                      fields[1]);
        rules.versioned = true;
    } else if (!rules.versioned) {
        tsr_fatal(where, "a rules file starts with the line \"tessera-rules 1\".");
    } else if (count != PLACE && count != FIELDS) {
        tsr_fatal(where,
                  "a rule has 5 or 6 words, not %d.\n"
                  "Write: OPERATION PES BYTES MODULE ALGORITHM [shared|spread]",
                  count);
    } else {
        add_rule(where, fields);
    }
}

void tsr_rules_open(const char *path)
{
    rules.path = path;
    if (!*path)
        return;
    tsr_lines_read(path, "rules file", read_line, NULL);
    if (!rules.versioned)
        tsr_fatal(NULL, "the rules file %s is empty.\nWrite one with oshmem_tune.", path);
}

void tsr_rules_close(void)
{
    for (tsr_coll_op_t op = 0; op < TSR_COLL_OPS; op++)
        free(rules.of[op]);
    rules = (struct rules){0};
}

uint64_t tsr_rules_digest(void)
{
    return rules.digest;
}

void tsr_rules_compare(uint64_t digest)
{
    if (digest != rules.digest)
        tsr_fatal("scoll",
                  "the PEs have different rules; here scoll_base_rules_file is \"%s\".\n"
                  "Give every PE a file with the same rules.",
                  rules.path);
}

bool tsr_rules_mention(tsr_coll_op_t op)
{
    return rules.count[op] > 0;
}

static bool holds(range_t range, size_t value)
{
    return range.low <= value && value <= range.high;
}

/* A collect's rules hold for every size, so its members agree although their counts differ. */
const tsr_bound_algorithm_t *tsr_rules_next(const tsr_group_t *group, const tsr_coll_t *call,
                                            size_t *position)
{
    const size_t bytes = call->op == TSR_COLL_SYNC ? 0 : call->count * call->width;
    while (*position < rules.count[call->op]) {
        const rule_t *const rule = &rules.of[call->op][(*position)++];
        if (holds(rule->pes, (size_t)group->size) && holds(rule->bytes, bytes) &&
            rule->place != (group->shared ? SPREAD : SHARED))
            return rule->bound;
    }
    return NULL;
}
