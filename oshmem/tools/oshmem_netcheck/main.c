/* oshmem_netcheck: looks for the faults that a network or its driver can cause without an error. */
#include "checks.h"
#include "harness.h"

#include <stdio.h>
#include <string.h>

static const char usage[] =
    "Usage: oshrun --host A,B,C [--mca ...] oshmem_netcheck [OPTION...] [CHECK...]\n"
    "Checks that the network between 2 or more PEs loses, delays and reorders nothing that it\n"
    "must not. With no CHECK, it runs them all.\n\n"
    "  -r, --rounds N    run each check N times, with other data and partners (default 1)\n"
    "  -t, --timeout N   fail if one step takes more than N seconds (default 60)\n"
    "  -l, --list        show the checks\n"
    "  -h, --help        show this text\n\n"
    "The status is 0 if all is right, 1 after a fault and 2 for a wrong command line.\n";

typedef struct check {
    const char *name;
    void (*run)(void);
    const char *subject, *likely_cause;
} check_t;

static const char lost[] = "the transport loses or corrupts data; try another UCX_TLS or device";
static const char not_atomic[] = "the device's atomics are wrong, or do not exclude the "
                                 "processor's; try --mca atomic basic";
static const char reordered[] = "the network or the PCIe bus reorders writes; try "
                                "UCX_IB_PCI_RELAXED_ORDERING=no or --mca spml_ucx_rma messages";
static const char stale[] = "the device still uses pages that the heap gave back; try "
                            "--mca spml_ucx_rma messages";
static const char unregistered[] = "the driver cannot register this kind of memory";

/* `threads` is last because it starts the library again, at the level that it needs. */
static const check_t checks[] = {
    {"scalars", check_scalars, "p and g of 1 to 8 bytes", lost},
    {"put", check_put, "puts of 1 byte to 3 MiB, at any alignment", lost},
    {"get", check_get, "gets of 1 byte to 3 MiB, at any alignment", lost},
    {"nbi", check_nbi, "non-blocking puts and gets", lost},
    {"strided", check_strided, "iput, iget, ibput and ibget", lost},
    {"atomics", check_atomics, "every atomic, in 32 and 64 bits", not_atomic},
    {"contention", check_contention, "atomics of all PEs on one word", not_atomic},
    {"locks", check_locks, "a lock admits one PE at a time", not_atomic},
    {"collectives", check_collectives, "broadcast, reduce, scan, collect and alltoall", lost},
    {"contexts", check_contexts, "several contexts, and one of a team", lost},
    {"signals", check_signals, "a signal follows its data", reordered},
    {"fence", check_fence, "a fence orders puts and atomics", reordered},
    {"quiet", check_quiet, "after quiet, the target and a third PE see the data", reordered},
    {"progress", check_progress, "operations complete while the target only computes",
     "the transport has no wake-up event, and nothing polls it"},
    {"flood", check_flood, "operations to a stopped PE take bounded memory",
     "operations queue without limit, or are lost when a queue is full"},
    {"pinning", check_pinning, "an 8-byte put into 1.1 GiB pins little",
     "memory is registered in pieces that are too large"},
    {"free", check_free, "transfers after free and malloc of 256 MiB", stale},
    {"shrink", check_shrink, "transfers after a shrinking realloc", stale},
    {"move", check_move, "transfers after a moving realloc", stale},
    {"calloc", check_calloc, "transfers after a second calloc", stale},
    {"neighbours", check_neighbours, "transfers beside a freed block", stale},
    {"release", check_release, "freed memory goes back to the system",
     "freed pages stay registered with the device"},
    {"readonly", check_readonly, "constants and read-only mappings as sources", unregistered},
    {"buffers", check_buffers, "buffers on the stack, from malloc and in files", unregistered},
    {"remap", check_remap, "a buffer that is unmapped and mapped again",
     "a registration cache missed an unmapping; unset UCX_RCACHE_ENABLE"},
    {"fork", check_fork, "after fork, the parent receives and the child has its own globals",
     "fork parted the parent from its registered pages, or left the child without its own"},
    {"threads", check_threads, "threads on their own contexts and on a shared one",
     "UCX was built without --enable-mt, or the transport is not thread-safe"},
};

static struct {
    unsigned rounds, timeout;
    bool list;
    bool chosen[COUNT(checks)];
} options = {.rounds = 1, .timeout = 60};

static void choose(const char *name)
{
    size_t i = 0;
    while (i < COUNT(checks) && strcmp(name, checks[i].name) != 0)
        i++;
    if (i == COUNT(checks))
        cli_refuse("\"%s\" is not a check. --list shows them.", name);
    options.chosen[i] = true;
}

static void parse(int argc, char **argv)
{
    static const struct option known[] = {
        {"rounds", required_argument, NULL, 'r'},
        {"timeout", required_argument, NULL, 't'},
        {"list", no_argument, NULL, 'l'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    for (int option; (option = cli_next(argc, argv, ":r:t:lh", known, usage)) != -1;) {
        if (option == 'r')
            options.rounds = (unsigned)cli_number("--rounds", optarg, 1, 1000000);
        else if (option == 't')
            options.timeout = (unsigned)cli_number("--timeout", optarg, 1, 86400);
        else
            options.list = true;
    }
    for (size_t i = 0; i < COUNT(checks); i++)
        options.chosen[i] = optind == argc;
    for (int i = optind; i < argc; i++)
        choose(argv[i]);
}

/* Returns whether it passed. A PE that saw a fault says no even if the vote is itself faulty. */
static bool run(const check_t *check)
{
    const double start = seconds_now();
    harness_begin(check->name, check->likely_cause);
    for (unsigned round = 0; round < options.rounds; round++) {
        step("choosing partners");
        ring_choose(round);
        check->run();
    }

    static int mine, failures;
    mine = harness_end();
    shmem_int_sum_reduce(SHMEM_TEAM_WORLD, &failures, &mine, 1);
    const bool passed = !failures && !mine;
    if (ring.me == 0) {
        printf("%-6s %-11s %6.2f s  %s\n", passed ? "ok" : "FAILED", check->name,
               seconds_now() - start, check->subject);
        if (!passed)
            printf("    On %d of %d PEs. Likely cause: %s.\n", failures, ring.size,
                   check->likely_cause);
        fflush(stdout);
    }
    return passed;
}

static int run_chosen(void)
{
    if (ring.size < 2)
        cli_refuse("a network needs 2 or more PEs. Use: oshrun --host A,B,C oshmem_netcheck");
    harness_start(options.timeout);
    harness_begin("start", "some PEs cannot reach each other; see UCX_NET_DEVICES");
    ring_survey();

    int passed = 0, failed = 0;
    for (size_t i = 0; i < COUNT(checks); i++)
        if (options.chosen[i])
            ++*(run(&checks[i]) ? &passed : &failed);
    if (ring.me == 0)
        printf("oshmem_netcheck: %d passed, %d failed, on %d PEs\n", passed, failed, ring.size);
    fflush(stdout);
    harness_begin("finalize", "connections do not close");
    return failed ? 1 : 0;
}

int main(int argc, char **argv)
{
    shmem_init();
    ring.me = shmem_my_pe();
    ring.size = shmem_n_pes();
    ring.to = ring_after(1);
    ring.from = ring_after(-1);
    parse(argc, argv);

    int status = 0;
    if (!options.list)
        status = run_chosen();
    else if (ring.me == 0)
        for (size_t i = 0; i < COUNT(checks); i++)
            printf("%-12s %s\n", checks[i].name, checks[i].subject);
    shmem_finalize();
    harness_stop();
    return status;
}
