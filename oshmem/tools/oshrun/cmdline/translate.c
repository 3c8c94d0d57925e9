#include "oshmem/tools/oshrun/cmdline/translate.h"

#include "oshmem/tools/oshrun/cmdline/handover.h"
#include "oshmem/tools/oshrun/cmdline/processors.h"
#include "oshmem/tools/oshrun/cmdline/rankfile.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

enum {
    PEER_TIMEOUT_DEFAULT = 30 /* spml_ucx_timeout's, which a test compares with this */
};

static void add_option(struct words *command, const char *name, const char *value)
{
    if (value) {
        words_add(command, "%s", name);
        words_add(command, "%s", value);
    }
}

static void add_number(struct words *command, const char *name, long value)
{
    if (value > 0) {
        words_add(command, "%s", name);
        words_add(command, "%ld", value);
    }
}

/* The time limit in whole units, rounded up. */
static long timeout_in(const struct options *options, int unit_seconds)
{
    double units = options->timeout / unit_seconds;
    return (long)units + (units > (double)(long)units);
}

/* Open MPI 4 knows only "socket", and prterun warns about it. */
static void add_placement(struct words *command, const char *name, const char *text,
                          const char *suffix, enum dialect dialect)
{
    const char *foreign = dialect == DIALECT_PRTERUN ? "socket" : "package";
    const char *native = dialect == DIALECT_PRTERUN ? "package" : "socket";
    const char *found = dialect == DIALECT_MPIRUN ? NULL : strcasestr(text, foreign);
    words_add(command, "%s", name);
    if (found)
        words_add(command, "%.*s%s%s%s", (int)(found - text), text, native, found + strlen(foreign),
                  suffix);
    else
        words_add(command, "%s%s", text, suffix);
}

static void add_rankfile(struct words *command, const struct binding_policy *policy,
                         enum dialect dialect)
{
    if (dialect == DIALECT_ORTE) {
        words_split(command,
                    policy->hwthreads ? "--oversubscribe --use-hwthread-cpus" : "--oversubscribe",
                    " ");
        add_option(command, "--rankfile", policy->rankfile);
    } else {
        words_add(command, "--map-by");
        words_add(command, "rankfile:file=%s:OVERSUBSCRIBE%s", policy->rankfile,
                  policy->hwthreads ? ":HWTCPUS" : "");
        /* Allowed to oversubscribe, PRRTE otherwise binds nothing and checks no slot. */
        add_option(command, "--bind-to",
                   policy->hwthreads ? "hwthread:overload-allowed" : "core:overload-allowed");
    }
}

/* PRRTE's own --cpu-set is a mapping, which changes the number of PEs and their hosts. So there
 * each PE starts as oshrun, which binds itself and becomes the program. */
static void add_cpu_set_wrapper(struct words *command, const struct binding_policy *policy)
{
    char *self = must(realpath("/proc/self/exe", NULL));
    words_add(command, "%s", self);
    free(self);
    add_option(command, "--cpu-set", policy->cpu_set);
    words_split(command, policy->hwthreads ? "--use-hwthread-cpus --exec" : "--exec", " ");
}

/* Allowed to oversubscribe, PRRTE puts every PE on the first host unless it maps by slot or node.
 */
static void add_binding(struct words *command, const struct options *options,
                        const struct hosts *hosts, enum dialect dialect)
{
    const struct binding_policy *policy = &options->binding;
    if (policy->rankfile) {
        add_rankfile(command, policy, dialect);
        return;
    }
    const bool wrapped = policy->cpu_set && dialect != DIALECT_ORTE;
    if (wrapped &&
        (policy->cores_per_pe || binding_maps_inside_nodes(policy) ||
         (policy->bind_text && strncasecmp(policy->bind_text, "none", strlen("none")) != 0)))
        die(STATUS_USAGE, "with prterun or Open MPI 5, each PE gets the whole --cpu-set, so it "
                          "cannot go with this --bind-to or --map-by. Use a rank file.");
    add_option(command, wrapped ? "--bind-to" : "--cpu-set", wrapped ? "none" : policy->cpu_set);
    const char *map = policy->map_text ? policy->map_text : dialect == DIALECT_ORTE ? "" : "slot";
    bool by_level = !policy->pes_per_object && strncasecmp(map, "slot", strlen("slot")) != 0 &&
                    strncasecmp(map, "node", strlen("node")) != 0;
    bool fits =
        hosts->names.count > 1 && (hosts->slotless || options->programs->pes <= hosts->slots);
    bool decided =
        strcasestr(map, "oversubscribe") || (dialect != DIALECT_ORTE && by_level && fits);
    if (dialect == DIALECT_PRTERUN) { /* it has qualifiers in place of these options */
        char qualifiers[32] = "";
        stpcpy(stpcpy(qualifiers, decided ? "" : ":OVERSUBSCRIBE"),
               policy->hwthreads && !strcasestr(map, "hwtcpus") ? ":HWTCPUS" : "");
        add_placement(command, "--map-by", map, qualifiers, dialect);
    } else {
        if (!decided)
            words_add(command, "--oversubscribe");
        if (policy->hwthreads && !strcasestr(map, "hwtcpus"))
            words_add(command, "--use-hwthread-cpus");
        if (*map)
            add_placement(command, "--map-by", map, "", dialect);
    }
    if (policy->bind_text && !wrapped)
        add_placement(command, "--bind-to", policy->bind_text, "", dialect);
}

/* spml_ucx_timeout, as far as options and the environment tell. */
static long peer_timeout(void)
{
    const char *text = getenv("TESSERA_MCA_spml_ucx_timeout");
    if (!text)
        text = getenv("OMPI_MCA_spml_ucx_timeout");
    return text ? strtol(text, NULL, 10) : PEER_TIMEOUT_DEFAULT;
}

/* Asked to end a job, Open MPI waits for its daemon on a host that is cut off until TCP gives up,
 * a quarter of an hour later. So it must find the loss itself, by TCP's keep-alive, before the
 * library asks: that can be after half of the time-out. This is not for PRRTE, which would then
 * exit with 0. */
static void watch_daemons(long timeout)
{
    long interval = timeout < 10 ? 1 : timeout / 10;
    if (timeout <= 0 || interval > SHRT_MAX) /* the kernel's limit */
        return;
    char seconds[24];
    (void)snprintf(seconds, sizeof seconds, "%ld", interval);
    setenv("OMPI_MCA_oob_tcp_keepalive_time", seconds, 0);
    setenv("OMPI_MCA_oob_tcp_keepalive_intvl", seconds, 0);
    setenv("OMPI_MCA_oob_tcp_keepalive_probes", timeout < 10 ? "1" : "3", 0);
}

/* A remote PE starts from a login's environment, so what configures the library must be sent. */
static void add_exports(struct words *command, const struct program *program, enum dialect dialect)
{
    static const char *const forwarded[] = {"TESSERA_", "SHMEM_",           "SMA_",
                                            "UCX_",     "LD_LIBRARY_PATH=", NULL};
    struct words exports = {0};
    /* On remote hosts PRRTE would put its own libraries first, its PMIx and UCX among them. */
    if (dialect != DIALECT_ORTE)
        words_add(&exports, "LD_LIBRARY_PATH=");
    for (char **variable = environ; *variable; variable++)
        if (starts_with_any(*variable, forwarded) && !starts_with(*variable, "TESSERA_OSHRUN="))
            words_set(&exports, *variable);
    for (size_t i = 0; i < program->exports.count; i++)
        words_set(&exports, program->exports.word[i]);
    /* Keep-alive needs 2 s at the least; see watch_daemons. */
    if (dialect == DIALECT_ORTE && peer_timeout() > 0 && peer_timeout() < 6)
        words_set(&exports, "TESSERA_MCA_spml_ucx_timeout=6");
    for (size_t i = 0; i < exports.count; i++)
        add_option(command, "-x", exports.word[i]);
    words_free(&exports);
}

static void add_program_options(struct words *command, const struct program *program,
                                enum dialect dialect)
{
    add_exports(command, program, dialect);
    add_option(command, "--hostfile", program->hostfile);
    char *hosts = words_join(&program->hosts, ',');
    add_option(command, "--host", *hosts ? hosts : NULL);
    free(hosts);
    add_option(command, "--wdir", program->directory);
    add_number(command, "-n", program->pes);
}

static void add_output_options(struct words *command, const struct output_policy *output)
{
    if (output->tag)
        words_add(command, "--tag-output");
    if (output->timestamp)
        words_add(command, "--timestamp-output");
    if (output->merge)
        words_add(command, "--merge-stderr-to-stdout");
    if (output->folder) {
        words_add(command, "--output-filename");
        words_add(command, "%s%s", output->folder, output->only_files ? ":nocopy" : "");
    }
}

static void add_output_list(struct words *command, const struct output_policy *output)
{
    struct words items = {0};
    if (output->tag)
        words_add(&items, "tag");
    if (output->timestamp)
        words_add(&items, "timestamp");
    if (output->merge)
        words_add(&items, "merge-stderr-to-stdout");
    if (output->folder)
        words_add(&items, "dir=%s%s", output->folder, output->only_files ? ":nocopy" : "");
    char *list = words_join(&items, ',');
    add_option(command, "--output", *list ? list : NULL);
    free(list);
    words_free(&items);
}

void translate_for_mpirun(struct words *command, const struct options *options,
                          const struct hosts *hosts, enum dialect dialect)
{
    bool prterun = dialect == DIALECT_PRTERUN;
    if (dialect == DIALECT_ORTE) {
        watch_daemons(peer_timeout());
        rankfile_warn(options);
        if (options->binding.cpu_set)
            processors_warn(&options->binding, "--cpu-set", options->binding.cpu_set);
    }
    words_add(command, "--allow-run-as-root");
    add_binding(command, options, hosts, dialect);
    if (options->report_bindings)
        words_split(command, prterun ? "--display bind" : "--report-bindings", " ");
    /* In Open MPI 5, --output-filename names files and not a folder. */
    if (prterun || (dialect == DIALECT_MPIRUN && options->output.folder))
        add_output_list(command, &options->output);
    else
        add_output_options(command, &options->output);
    add_option(command, "--stdin", options->reader < 0 ? "none" : NULL);
    add_number(command, "--stdin", options->reader);
    add_number(command, "--timeout", timeout_in(options, 1));
    for (size_t i = 0; i < options->parameters.count; i++) {
        const char *setting = options->parameters.word[i];
        size_t length = strcspn(setting, "=");
        /* Open MPI has these names too, and would look for its own components in our folder. */
        if (starts_with(setting, "mca_base"))
            continue;
        words_add(command, "--mca");
        words_add(command, "%.*s", (int)length, setting);
        words_add(command, "%s", setting + length + 1);
    }
    words_append(command, options->for_mpirun.word);
    for (size_t i = 0; i < options->program_count; i++) {
        if (i > 0)
            words_add(command, ":");
        add_program_options(command, &options->programs[i], dialect);
        if (options->binding.cpu_set && dialect != DIALECT_ORTE)
            add_cpu_set_wrapper(command, &options->binding);
        words_append(command, options->programs[i].argv.word);
    }
}

/* The value of --cpu-bind for a --bind-to, or NULL if it has none. */
static const char *srun_binding(const char *text)
{
    static const char *const names[][2] = {{"none", "none"},      {"hwthread", "threads"},
                                           {"core", "cores"},     {"numa", "ldoms"},
                                           {"socket", "sockets"}, {"package", "sockets"}};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strncasecmp(text, names[i][0], strlen(names[i][0])) == 0)
            return names[i][1];
    return NULL;
}

const char *translate_srun_obstacle(const struct options *options)
{
    const struct binding_policy *policy = &options->binding;
    if (options->program_count > 1)
        return "several programs";
    if (policy->cpu_set || policy->rankfile)
        return policy->cpu_set ? "--cpu-set" : "--rankfile";
    if (options->for_mpirun.count > 0)
        return options->for_mpirun.word[0];
    if (options->output.timestamp || options->output.merge || options->output.folder)
        return "these output options";
    if (policy->bind_text && !srun_binding(policy->bind_text))
        return "this --bind-to";
    if (binding_maps_inside_nodes(policy))
        return "this --map-by";
    return NULL;
}

/* Sums a list such as "16(x2),8". Outside an allocation srun asks for as many as it needs. */
static long allocated_cpus(void)
{
    char *next = getenv("SLURM_JOB_CPUS_PER_NODE");
    if (!next)
        return MAX_PES;
    long total = 0;
    for (; next && total < MAX_PES; next = strchr(next, ',')) {
        long cpus = (unsigned short)strtol(next + (*next == ','), &next, 10);
        total += cpus * (starts_with(next, "(x") ? (unsigned short)strtol(next + 2, NULL, 10) : 1);
    }
    return total;
}

/* Left to itself, srun takes the allocation's counts of tasks and nodes, even against
 * --ntasks-per-node. 0 leaves it so. */
static long srun_pes(const struct options *options, const struct hosts *hosts)
{
    const long per_node = options->binding.pes_per_object;
    if (options->programs->pes)
        return options->programs->pes;
    if (!per_node)
        return hosts->slots;
    return per_node * (hosts->names.count ? (long)hosts->names.count : handover_allocated_nodes());
}

static void add_srun_placement(struct words *command, const struct options *options,
                               const struct hosts *hosts)
{
    const struct binding_policy *policy = &options->binding;
    const long per_node = policy->pes_per_object;
    const long pes = srun_pes(options, hosts);
    if (pes > allocated_cpus())
        words_add(command, "--overcommit");
    if (per_node && hosts->names.count == 0)
        add_number(command, "--nodes", (pes + per_node - 1) / per_node);
    add_number(command, "--ntasks-per-node", policy->pes_per_object);
    add_number(command, "--cpus-per-task", policy->cores_per_pe);
    if (policy->map_text && strncasecmp(policy->map_text, "node", strlen("node")) == 0)
        words_add(command, "--distribution=cyclic");
    if (policy->bind_text || options->report_bindings)
        words_add(command, "--cpu-bind=%s%s%s", options->report_bindings ? "verbose" : "quiet",
                  policy->bind_text ? "," : "",
                  policy->bind_text ? srun_binding(policy->bind_text) : "");
}

void translate_for_srun(struct words *command, const struct options *options,
                        const struct hosts *hosts)
{
    const char *obstacle = translate_srun_obstacle(options);
    if (obstacle)
        die(STATUS_USAGE,
            "cannot hand a job with %s to srun. Run srun --mpi=pmix yourself, or use "
            "Open MPI's mpirun (on Debian: apt install openmpi-bin).",
            obstacle);
    const struct program *program = options->programs;
    for (size_t i = 0; i < program->exports.count; i++)
        putenv(program->exports.word[i]);
    unsetenv("TESSERA_OSHRUN");

    words_split(command, "--mpi=pmix --kill-on-bad-exit=1 --export=ALL", " ");
    if (options->reader < 0)
        words_add(command, "--input=none");
    else
        words_add(command, "--input=%d", options->reader);
    add_srun_placement(command, options, hosts);
    if (options->output.tag)
        words_add(command, "--label");
    add_number(command, "--time", timeout_in(options, 60));
    char *names = words_join(&hosts->names, ',');
    add_option(command, "--nodelist", *names ? names : NULL);
    free(names);
    add_option(command, "--chdir", program->directory);
    add_number(command, "-n", srun_pes(options, hosts));
    words_append(command, program->argv.word);
}

/* Hydra's options hold for the whole job, but for those in translate_for_hydra's loop. */
static const char *hydra_obstacle(const struct options *options)
{
    if (options->binding.cpu_set || options->binding.rankfile)
        return options->binding.cpu_set ? "--cpu-set" : "--rankfile";
    if (options->for_mpirun.count > 0)
        return options->for_mpirun.word[0];
    if (options->output.timestamp || options->output.merge || options->output.folder)
        return "these output options";
    if (options->reader != 0)
        return "this --stdin";
    if (options->report_bindings)
        return "--report-bindings";
    if (binding_maps_inside_nodes(&options->binding))
        return "this --map-by";
    for (size_t i = 0; i < options->program_count && options->program_count > 1; i++) {
        const struct program *program = &options->programs[i];
        if (!program->pes || (i > 0 && (program->hostfile || program->hosts.count > 0)))
            return "programs that have hosts of their own, or no -n";
    }
    return NULL;
}

static void add_hydra_placement(struct words *command, const struct options *options,
                                const struct hosts *hosts)
{
    const struct binding_policy *policy = &options->binding;
    char *list = words_join(&hosts->entries, ',');
    add_option(command, "-hosts", *list ? list : NULL);
    free(list);
    bool by_node = policy->map_text && strncasecmp(policy->map_text, "node", strlen("node")) == 0;
    add_number(command, "-ppn", policy->pes_per_object ? policy->pes_per_object : by_node);
    if (policy->cores_per_pe > 0) {
        words_add(command, "-bind-to");
        words_add(command, "core:%d", policy->cores_per_pe);
    } else if (policy->bind_text) {
        const char *level =
            starts_with(policy->bind_text, "package") ? "socket" : policy->bind_text;
        words_add(command, "-bind-to");
        words_add(command, "%.*s", (int)strcspn(level, ":"), level);
    }
}

void translate_for_hydra(struct words *command, const struct options *options,
                         const struct hosts *hosts)
{
    const char *obstacle = hydra_obstacle(options);
    if (obstacle)
        die(STATUS_USAGE,
            "cannot hand a job with %s to MPICH's mpiexec. Run that yourself, or use Open MPI's "
            "mpirun (on Debian: apt install openmpi-bin).",
            obstacle);
    unsetenv("TESSERA_OSHRUN");
    if (options->timeout > 0) {
        char seconds[24];
        (void)snprintf(seconds, sizeof seconds, "%ld", timeout_in(options, 1));
        setenv("MPIEXEC_TIMEOUT", seconds, 1);
    }
    struct hosts first = {0};
    if (options->program_count > 1) { /* `hosts` are the last program's */
        hosts_read(&first, options->programs);
        hosts = &first;
    }
    add_hydra_placement(command, options, hosts);
    if (options->output.tag)
        words_add(command, "-prepend-rank");
    int per_host = options->binding.pes_per_object;
    int all = per_host ? per_host * (int)hosts->entries.count : hosts->slots;
    for (size_t i = 0; i < options->program_count; i++) {
        const struct program *program = &options->programs[i];
        if (i > 0)
            words_add(command, ":");
        for (size_t j = 0; j < program->exports.count; j++)
            add_option(command, "-env", program->exports.word[j]);
        add_option(command, "-wdir", program->directory);
        add_number(command, "-n", program->pes ? program->pes : all);
        words_append(command, program->argv.word);
    }
    hosts_free(&first);
}
