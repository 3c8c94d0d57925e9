/* oshmem_tune: times the collective algorithms on this machine and writes a rules file. */
#include "measure.h"
#include "output.h"

#include "oshmem/tools/oshmem_verify/cli.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char usage[] =
    "Usage: oshrun -np N [--mca ...] oshmem_tune [OPTION...] [FILE]\n"
    "Times the collective algorithms and writes rules for --mca scoll_base_rules_file.\n\n"
    "  -o, --output FILE    where the rules go (default tessera.rules; - is standard output).\n"
    "                       A file that is there is kept as FILE.1, FILE.2 and so on\n"
    "      --op LIST        only these of barrier,broadcast,collect,fcollect,alltoall,reduce,\n"
    "                       scan,exchange\n"
    "      --max-bytes N    the largest buffer (default 8m; 32k with --quick)\n"
    "      --seconds N      about how long to measure (default 15)\n"
    "  -q, --quick          a rough pass over the whole job alone, for trying things out\n"
    "  -h, --help           show this text\n";

enum {
    SMALLEST = 8,
    GROWTH = 4,
    GROUP_LIMIT = 3,     /* the job, half of it and a quarter */
    COLLECT_BYTES = 512, /* rules cannot tell a collect's sizes apart */
    BAR_WIDTH = 30,
};

/* Longer messages are left to the built-in choice once a call takes this long. */
static const double too_slow = 0.05;

static struct {
    const char *output;
    unsigned ops;
    size_t max_bytes;
    double seconds;
    bool quick;
} options = {.output = "tessera.rules", .ops = CLI_ALL_OPS};

/* In candidates timed at one size. */
static size_t work_done, work_total;
static uint64_t started;
static stability_t stability;

static void read_options(int argc, char **argv)
{
    static const struct option known[] = {
        {"output", required_argument, NULL, 'o'},
        {"op", required_argument, NULL, 'O'},
        {"max-bytes", required_argument, NULL, 'B'},
        {"seconds", required_argument, NULL, 'T'},
        {"quick", no_argument, NULL, 'q'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    bool named = false;
    for (int option; (option = cli_next(argc, argv, ":o:qh", known, usage)) != -1;) {
        options.quick |= option == 'q';
        named |= option == 'o';
        if (option == 'o')
            options.output = optarg;
        else if (option == 'O')
            options.ops = cli_operations(optarg);
        else if (option == 'B')
            options.max_bytes = cli_max_bytes(optarg);
        else if (option == 'T')
            options.seconds = (double)cli_number("--seconds", optarg, 1, 86400);
    }
    if (!named && optind < argc)
        options.output = argv[optind++];
    if (optind < argc)
        cli_refuse("\"%s\" would be a second output file. See --help.", argv[optind]);
    if (!options.max_bytes)
        options.max_bytes = options.quick ? 32 << 10 : 8 << 20;
    if (options.seconds == 0)
        options.seconds = options.quick ? 0.3 : 15;
}

/* Only PE 0 needs to reach the file. */
static void refuse_unwritable(void)
{
    static int refused;
    const char *const fault = shmem_my_pe() == 0 ? output_check(options.output) : NULL;
    refused = fault != NULL;
    shmem_int_max_reduce(SHMEM_TEAM_WORLD, &refused, &refused, 1);
    if (refused)
        cli_refuse("cannot write %s: %s. Name another file with --output.", options.output,
                   fault ? fault : "");
}

/* A terminal gets one line that grows, and a log a line for each tenth. */
static void advance(size_t work, tsr_coll_op_t op, int size)
{
    const size_t before = work_done;
    const bool terminal = isatty(STDERR_FILENO);
    work_done += work;
    if (shmem_my_pe() != 0 ||
        (!terminal && before && before * 10 / work_total == work_done * 10 / work_total))
        return;
    char bar[BAR_WIDTH + 1] = "";
    memset(bar, '.', BAR_WIDTH);
    memset(bar, '#', work_done * BAR_WIDTH / work_total);
    fprintf(stderr, "[%s] %3zu%%  %-9s on %d PEs  %c", bar, work_done * 100 / work_total,
            tsr_coll_name(op), size, terminal && work_done < work_total ? '\r' : '\n');
}

static size_t count_candidates(tsr_coll_op_t op)
{
    size_t count = 0;
    for (size_t i = 0; tsr_scoll_candidate(i); i++)
        count += tsr_scoll_candidate(i)->op == op;
    return count;
}

static bool is_sized(tsr_coll_op_t op)
{
    return op != TSR_COLL_SYNC && op != TSR_COLL_COLLECT;
}

static size_t count_sizes(tsr_coll_op_t op, int pes)
{
    const size_t top = options.max_bytes / call_dest_blocks(&(members_t){.size = pes}, op);
    size_t count = 1;
    for (size_t bytes = SMALLEST * GROWTH; is_sized(op) && bytes <= top; bytes *= GROWTH)
        count++;
    return options.ops >> op & 1 ? count : 0;
}

/* The measurements at one group size, which stand for the sizes from `fewest` up to it. */
typedef struct section {
    bench_t bench;
    int fewest;
    bool shared;
    FILE *rules;
} section_t;

/* The outcome is that at `bytes`, and holds from `low` to halfway to the next size. */
static void write_rule(const section_t *section, const outcome_t *outcome, size_t low, size_t bytes)
{
    const tsr_candidate_t *const best = outcome->best;
    const int size = section->bench.members.size;
    char pes[32];
    char sizes[48] = "*";
    if (section->fewest == size)
        snprintf(pes, sizeof pes, "%d", size);
    else
        snprintf(pes, sizeof pes, "%d-%d", section->fewest, size);
    if (is_sized(best->op))
        snprintf(sizes, sizeof sizes, "%zu-%zu", low, 2 * bytes);
    fprintf(section->rules, "%-11s %-7s %-17s %-8s %-19s %s  # %.2f us at %zu bytes%s\n",
            tsr_coll_name(best->op), pes, sizes, best->module, best->algorithm,
            section->shared ? "shared" : "spread", outcome->best_seconds * 1e6, bytes,
            outcome->unsteady ? ", unsteady" : "");
}

/* Shares out the time that is left, so that a slow start does not make the whole run longer. */
static outcome_t measure_in_time(bench_t bench, tsr_coll_op_t op, size_t bytes)
{
    const double spent = slowest(&bench.members, (double)(tsr_now() - started) * 1e-9);
    bench.seconds = (options.seconds - spent) / (double)(work_total - work_done);
    return measure(&bench, op, bytes);
}

static void tune_operation(const section_t *section, tsr_coll_op_t op)
{
    const int size = section->bench.members.size;
    outcome_t last = {0};
    size_t last_bytes = 0;
    size_t low = 0;
    size_t bytes = is_sized(op) ? SMALLEST : op == TSR_COLL_COLLECT ? COLLECT_BYTES : 0;
    for (size_t left = count_sizes(op, size); left > 0; left--, bytes *= GROWTH) {
        if (last.slowest_seconds < too_slow) {
            const outcome_t outcome = measure_in_time(section->bench, op, bytes);
            if (last.best && outcome.best != last.best) {
                write_rule(section, &last, low, last_bytes);
                low = 2 * last_bytes + 1;
            }
            last = outcome;
            last_bytes = bytes;
        }
        advance(count_candidates(op), op, size);
    }
    if (last.best)
        write_rule(section, &last, low, last_bytes);
}

/* The first `size` PEs. PE 0 is among them and keeps the rules that count. */
static void tune_group(section_t section, int size, int fewest)
{
    const members_t members = members_split(0, 1, size);
    section.bench.members = members;
    section.fewest = fewest;
    section.shared = true;
    for (int pe = 0; pe < size; pe++)
        section.shared &= shmem_team_translate_pe(SHMEM_TEAM_WORLD, pe, SHMEM_TEAM_SHARED) >= 0;
    fputc('\n', section.rules);
    for (tsr_coll_op_t op = 0; members.rank >= 0 && op < TSR_COLL_OPS; op++)
        tune_operation(&section, op);
    members_free(&members);
    shmem_barrier_all();
}

static void report_stability(FILE *rules)
{
    static double lost_share;
    lost_share = stability.seconds > 0 ? stability.lost / stability.seconds : 0;
    shmem_double_max_reduce(SHMEM_TEAM_WORLD, &lost_share, &lost_share, 1);
    stability_report(&stability, lost_share, "# Warning: ", rules);
    if (shmem_my_pe() == 0)
        stability_report(&stability, lost_share, "oshmem_tune: ", stderr);
}

static void tune(FILE *rules)
{
    const int npes = shmem_n_pes();
    int sizes[GROUP_LIMIT] = {npes};
    int groups = 1;
    for (; !options.quick && groups < GROUP_LIMIT && sizes[groups - 1] >= 3; groups++)
        sizes[groups] = (sizes[groups - 1] + 1) / 2;
    for (int i = 0; i < groups; i++)
        for (tsr_coll_op_t op = 0; op < TSR_COLL_OPS; op++)
            work_total += count_sizes(op, sizes[i]) * count_candidates(op);

    const size_t room = tsr_max(options.max_bytes, (size_t)npes * COLLECT_BYTES);
    char *const dest = cli_buffer(room);
    char *const source = memset(cli_buffer(room), 0, room);
    const section_t section = {.bench = {.dest = dest, .source = source, .stability = &stability},
                               .rules = rules};
    char host[256] = "";
    gethostname(host, sizeof host - 1);
    fprintf(rules,
            "tessera-rules 1\n"
            "# Written by oshmem_tune for %d PEs, the first on %s.\n"
            "# The first rule that fits a call wins, and a call that none fits goes by priority.\n"
            "# Ranges are N, LOW-HIGH, LOW- or *. The last word, which may be left out, says\n"
            "# whether the group's members all share memory.\n"
            "#\n"
            "# operation PEs     bytes             module   algorithm           members\n",
            npes, host);
    started = tsr_now();
    for (int i = 0; i < groups; i++)
        tune_group(section, sizes[i], (sizes[i] + 1) / 2 + 1);
    report_stability(rules);
    shmem_free(source);
    shmem_free(dest);
}

static int save(const char *text)
{
    const char *const fault = output_save(options.output, text);
    if (fault)
        fprintf(stderr, "%soshmem_tune: cannot write %s: %s. The rules are above.\n", text,
                options.output, fault);
    else if (strcmp(options.output, "-") != 0)
        printf("Wrote %s. Give oshrun its path with --mca scoll_base_rules_file.\n",
               options.output);
    return fault != NULL;
}

int main(int argc, char **argv)
{
    shmem_init();
    read_options(argc, argv);
    if (shmem_n_pes() == 1)
        cli_refuse("one PE has no collectives to time. Run: oshrun -np N oshmem_tune");
    refuse_unwritable();

    char *text = NULL;
    size_t length = 0;
    FILE *const rules = open_memstream(&text, &length);
    if (rules)
        tune(rules);
    if (!rules || fclose(rules) != 0)
        tsr_fatal("oshmem_tune", "out of memory for the rules.");
    const int status = shmem_my_pe() == 0 ? save(text) : 0;
    free(text);
    shmem_finalize();
    return status;
}
