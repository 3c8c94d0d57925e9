/* oshmem_verify: checks the selected collectives against a sequential model. */
#include "cli.h"
#include "plan.h"
#include "records.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const char usage[] =
    "Usage: oshrun -np N [--mca ...] oshmem_verify [OPTION...]\n"
    "Checks the collectives that the job selects against a sequential model.\n\n"
    "  -a, --all            check each algorithm of each selected component in turn\n"
    "  -m, --module NAME    the same for one component\n"
    "      --op LIST        only these of barrier,broadcast,collect,fcollect,alltoall,reduce,\n"
    "                       scan,exchange\n"
    "      --sizes LIST     only teams of these sizes, such as 1,2,3,5,16\n"
    "      --max-bytes N    the largest buffer (default 4m; 128k with --quick)\n"
    "      --seed N         draw other cases (default 1)\n"
    "  -q, --quick          make fewer calls\n"
    "  -h, --help           show this text\n\n"
    "The status is 0 if all is right, 1 after a wrong result and 2 for a wrong command line.\n";

enum {
    SIZES_LIMIT = 64
};

static struct {
    plan_t plan;
    bool all;
    const char *module;
    unsigned ops;
    int sizes[SIZES_LIMIT];
    int size_count;
} options = {.plan.seed = 1, .ops = CLI_ALL_OPS};

/* What is checked: each operation as selected, or each candidate. */
typedef struct subject {
    tsr_coll_op_t op;
    const tsr_candidate_t *candidate;
} subject_t;

static subject_t *subjects;
static size_t subject_count;
static uint64_t *served; /* on PE 0: calls that each subject served */

static void read_sizes(char *list)
{
    for (const char *word; (word = strsep(&list, ","));) {
        if (options.size_count == SIZES_LIMIT)
            cli_refuse("--sizes takes at most %d sizes.", SIZES_LIMIT);
        options.sizes[options.size_count++] =
            (int)cli_number("--sizes", word, 1, (size_t)shmem_n_pes());
    }
}

static void read_options(int argc, char **argv)
{
    static const struct option known[] = {
        {"all", no_argument, NULL, 'a'},
        {"module", required_argument, NULL, 'm'},
        {"op", required_argument, NULL, 'O'},
        {"sizes", required_argument, NULL, 'P'},
        {"max-bytes", required_argument, NULL, 'B'},
        {"seed", required_argument, NULL, 'S'},
        {"quick", no_argument, NULL, 'q'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    for (int option; (option = cli_next(argc, argv, ":am:qh", known, usage)) != -1;) {
        options.all |= option == 'a' || option == 'm';
        options.plan.quick |= option == 'q';
        if (option == 'm')
            options.module = optarg;
        else if (option == 'O')
            options.ops = cli_operations(optarg);
        else if (option == 'P')
            read_sizes(optarg);
        else if (option == 'B')
            options.plan.max_bytes = cli_max_bytes(optarg);
        else if (option == 'S')
            options.plan.seed = cli_number("--seed", optarg, 0, UINT32_MAX);
    }
    if (optind < argc)
        cli_refuse("\"%s\" is not an option. See --help.", argv[optind]);
    if (!options.plan.max_bytes)
        options.plan.max_bytes = options.plan.quick ? 128 << 10 : 4 << 20;
}

static void list_subjects(void)
{
    size_t candidates = 0;
    while (tsr_scoll_candidate(candidates))
        candidates++;
    subjects = tsr_calloc(candidates + TSR_COLL_OPS, sizeof *subjects);
    for (tsr_coll_op_t op = 0; op < TSR_COLL_OPS; op++) {
        if (!(options.ops >> op & 1))
            continue;
        if (!options.all)
            subjects[subject_count++] = (subject_t){op, NULL};
        for (size_t i = 0; options.all && i < candidates; i++) {
            const tsr_candidate_t *const candidate = tsr_scoll_candidate(i);
            if (candidate->op == op &&
                (!options.module || !strcasecmp(options.module, candidate->module)))
                subjects[subject_count++] = (subject_t){op, candidate};
        }
    }
    if (!subject_count)
        cli_refuse("no selected component named \"%s\" has these operations. oshmem_info lists the "
                   "components.",
                   options.module);
    served = (uint64_t *)cli_buffer(subject_count * sizeof *served);
    memset(served, 0, subject_count * sizeof *served);
    shmem_barrier_all();
}

static void check_group(const char *shape, members_t members)
{
    static uint64_t scenes;
    for (size_t i = 0; i < subject_count; i++) {
        const subject_t *const subject = &subjects[i];
        const scene_t scene = {members, shape, subject->candidate, ++scenes};
        const bool needs_team = subject->op == TSR_COLL_SCAN || subject->op == TSR_COLL_EXCHANGE;
        if (members.rank < 0 || (needs_team && members.team == SHMEM_TEAM_INVALID))
            continue;
        tsr_scoll_pin(subject->candidate);
        const uint64_t made = subject->op == TSR_COLL_EXCHANGE
                                  ? records_run(&options.plan, &scene)
                                  : plan_run(&options.plan, &scene, subject->op);
        const uint64_t pinned = tsr_scoll_pin(NULL);
        trials_compare(&scene);
        if (members.rank == 0)
            shmem_uint64_atomic_add(&served[i], subject->candidate ? pinned : made, 0);
    }
    shmem_barrier_all();
    if (shmem_my_pe() == 0) {
        printf("ok  %s of %d PEs\n", shape, members.size);
        fflush(stdout);
    }
}

static void check_team(const char *shape, int start, int stride, int size)
{
    const members_t members = members_split(start, stride, size);
    check_group(shape, members);
    members_free(&members);
}

static void check_predefined(const char *shape, shmem_team_t team)
{
    check_group(
        shape,
        (members_t){.team = team, .size = shmem_team_n_pes(team), .rank = shmem_team_my_pe(team)});
}

static void check_active_set(const char *shape, int start, int log_stride, int size)
{
    members_t members = {SHMEM_TEAM_INVALID, start, log_stride, size, -1};
    for (int rank = 0; rank < size; rank++)
        if (members_pe(&members, rank) == shmem_my_pe())
            members.rank = rank;
    check_group(shape, members);
}

static void check_shapes(int npes)
{
    check_predefined("world team", SHMEM_TEAM_WORLD);
    if (shmem_team_n_pes(SHMEM_TEAM_SHARED) < npes)
        check_predefined("shared team", SHMEM_TEAM_SHARED);
    check_active_set("active set", 0, 0, npes);
    if (npes == 1)
        return;
    check_team("reversed team", npes - 1, -1, npes > 2 ? npes - 1 : npes);
    check_team("team", npes - 1, 1, 1);
    if (npes > 2)
        check_team("strided team", 0, 2, (npes + 1) / 2);
    check_active_set("strided active set", 1, 1, npes / 2);
}

static void summarise(void)
{
    uint64_t total = 0;
    for (size_t i = 0; i < subject_count; i++) {
        const tsr_candidate_t *const candidate = subjects[i].candidate;
        printf("%-9s ", tsr_coll_name(subjects[i].op));
        if (candidate)
            printf("%-8s %-20s ", candidate->module, candidate->algorithm);
        if (served[i])
            printf("%7" PRIu64 " calls\n", served[i]);
        else
            puts("not checked: it took none of the calls");
        total += served[i];
    }
    printf("oshmem_verify: passed, %" PRIu64 " calls on %d PEs\n", total, shmem_n_pes());
}

int main(int argc, char **argv)
{
    shmem_init();
    const int npes = shmem_n_pes();
    read_options(argc, argv);
    list_subjects();
    trials_start(options.plan.max_bytes + PLAN_SLACK * (size_t)npes);
    if (!options.size_count)
        check_shapes(npes);
    /* Members are spread over the job, so that a small team spans its nodes. */
    for (int i = 0; i < options.size_count; i++)
        check_team("team", (npes - 1) % (npes / options.sizes[i]), npes / options.sizes[i],
                   options.sizes[i]);
    if (shmem_my_pe() == 0)
        summarise();
    trials_stop();
    shmem_free(served);
    free(subjects);
    shmem_finalize();
    return 0;
}
