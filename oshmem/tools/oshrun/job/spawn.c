#include "oshmem/tools/oshrun/job/spawn.h"

#include "oshmem/tools/oshrun/job/guard.h"
#include "oshmem/tools/oshrun/job/output.h"
#include "oshmem/tools/oshrun/server/pmi.h"
#include "oshmem/tools/oshrun/server/server.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

/* The runner holds two pipes and a socket for each PE. A PE may hold a few files for each of its
 * peers. */
enum {
    FILES_PER_PE = 3,
    SPARE_FILES = 64
};

struct plan {
    const struct program *program;
    const char *file;
    hwloc_cpuset_t cpus;
    int exec_error; /* written by the child: the plans are in shared memory */
};

static struct plan *plans;
static struct words program_files;
static struct rlimit pe_file_limit;
static int no_input;
static int reader;
static int pe_count;

static void raise_file_limit(int pes, bool output_files)
{
    rlim_t needed = (rlim_t)pes * (FILES_PER_PE + (output_files ? 2 : 0)) + SPARE_FILES;
    getrlimit(RLIMIT_NOFILE, &pe_file_limit);
    rlim_t most = pe_file_limit.rlim_max;
    if (most < needed)
        die(1,
            "%d PEs need %llu open files, and the limit is %llu. Start fewer, or raise ulimit -Hn.",
            pes, (unsigned long long)needed, (unsigned long long)most);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){most, most});
    if (pe_file_limit.rlim_cur < needed)
        pe_file_limit.rlim_cur = needed;
}

static const char *search_path(const struct program *program)
{
    const char *path = getenv("PATH");
    for (size_t i = 0; i < program->exports.count; i++)
        if (starts_with(program->exports.word[i], "PATH="))
            path = program->exports.word[i] + strlen("PATH=");
    return path ? path : "/usr/bin:/bin";
}

/* Like mpirun, this tries PATH and then the PEs' working folder. A relative path that is not in
 * that folder may be in oshrun's. The result is absolute, as the PE changes folder first. */
static const char *find_program(const struct program *program)
{
    const char *name = program->argv.word[0];
    struct words folders = {0};
    if (!strchr(name, '/'))
        words_split(&folders, search_path(program), ":");
    if (program->directory)
        words_add(&folders, "%s", program->directory);
    words_add(&folders, ".");

    char *here = program->directory ? must(getcwd(NULL, 0)) : NULL;
    struct words files = {0};
    if (name[0] == '/' || (strchr(name, '/') && !here))
        words_add(&files, "%s", name);
    else
        for (size_t i = 0; i < folders.count; i++)
            if (here && folders.word[i][0] != '/')
                words_add(&files, "%s/%s/%s", here, folders.word[i], name);
            else
                words_add(&files, "%s/%s", folders.word[i], name);
    free(here);
    words_free(&folders);

    bool exists = false;
    for (size_t i = 0; i < files.count; i++) {
        if (is_executable(files.word[i])) {
            words_add(&program_files, "%s", files.word[i]);
            words_free(&files);
            return program_files.word[program_files.count - 1];
        }
        exists |= *name && access(files.word[i], F_OK) == 0;
    }
    if (exists)
        die(STATUS_CANNOT_RUN, "cannot run %s: it is not an executable file.", name);
    die(STATUS_NOT_FOUND, "cannot run %s: program not found%s.", name,
        strchr(name, '/') ? "" : " in PATH or the working folder");
}

static void check_directory(const char *directory)
{
    int fd = open(directory, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0 || access(directory, X_OK) != 0)
        die(STATUS_USAGE, "cannot enter the --wdir folder %s: %s.", directory, strerror(errno));
    close(fd);
}

/* PMIx's own leaks would fail every program built with AddressSanitizer. The user's options come
 * last, and win. */
static void excuse_pmix_leaks(void)
{
    const char *const own = getenv("LSAN_OPTIONS");
    char *const self = realpath("/proc/self/exe", NULL);
    struct words texts = {0};
    words_add(&texts, "%s/" WRAPPER_DATADIR "/lsan.supp", self ? dirname(self) : "");
    words_add(&texts, "print_suppressions=0:suppressions=\"%s\":%s", texts.word[0], own ? own : "");
    if (!strchr(texts.word[0], '"') && access(texts.word[0], R_OK) == 0)
        setenv("LSAN_OPTIONS", texts.word[1], 1);
    words_free(&texts);
    free(self);
}

void spawn_prepare(const struct options *options)
{
    int pes = options_total_pes(options);
    pe_count = pes;
    reader = options->reader;
    if (reader >= pes)
        die(STATUS_USAGE, "--stdin %d names no PE: the job has %d.", reader, pes);
    raise_file_limit(pes, options->output.folder != NULL);
    no_input = open("/dev/null", O_RDONLY | O_CLOEXEC);
    plans = mmap(NULL, (size_t)pes * sizeof *plans, PROT_READ | PROT_WRITE,
                 MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (no_input < 0 || plans == MAP_FAILED)
        die(1, "cannot prepare the PEs: %s.", strerror(errno));

    int pe = 0;
    for (size_t i = 0; i < options->program_count; i++) {
        const struct program *program = &options->programs[i];
        if (program->directory)
            check_directory(program->directory);
        const char *file = find_program(program);
        for (int end = pe + program->pes; pe < end; pe++) {
            plans[pe] = (struct plan){program, file, binding_choose(&options->binding, pe, pes), 0};
            if (options->report_bindings)
                binding_report(pe, plans[pe].cpus);
        }
    }

    setenv("TESSERA_OSHRUN", "1", 1);
    excuse_pmix_leaks();
    /* For hybrid programs. Open MPI 4 would take each PE for a job of its own, since none of its
     * daemons started it, and would spin on cores that it does not know to be shared. */
    setenv("OMPI_MCA_schizo", "^orte", 0);
    if (pes > binding_core_count(&options->binding))
        setenv("OMPI_MCA_mpi_oversubscribe", "1", 0);
}

void spawn_in_place(const struct program *program)
{
    hwloc_topology_t topology = binding_topology();
    if (hwloc_set_cpubind(topology, hwloc_get_root_obj(topology)->cpuset, 0) != 0)
        die(1, "cannot keep to --cpu-set: %s.", strerror(errno));
    execvp(find_program(program), program->argv.word);
    die(STATUS_CANNOT_RUN, "cannot run %s: %s.", program->argv.word[0], strerror(errno));
}

static _Noreturn void become_pe(int pe, const int output[2], int pmi, char *const *environment)
{
    struct plan *plan = &plans[pe];
    guard_enter_pe();
    setrlimit(RLIMIT_NOFILE, &pe_file_limit);
    /* Binding only makes the job faster, so a sandbox that forbids it does not stop the job. */
    if (plan->cpus)
        hwloc_set_cpubind(binding_topology(), plan->cpus, HWLOC_CPUBIND_THREAD);
    /* The reader gets oshrun's standard input itself: nothing is copied, and nothing read ahead. */
    if (fcntl(pmi, F_SETFD, 0) == 0 && (pe == reader || dup2(no_input, STDIN_FILENO) >= 0) &&
        dup2(output[0], STDOUT_FILENO) >= 0 && dup2(output[1], STDERR_FILENO) >= 0 &&
        (!plan->program->directory || chdir(plan->program->directory) == 0))
        execvpe(plan->file, plan->program->argv.word, environment);
    plan->exec_error = errno;
    _exit(errno == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN);
}

/* Wrapper scripts that were written for mpirun read these. */
static void add_open_mpi_ranks(struct words *environment, int pe)
{
    static const char *const names[] = {"RANK", "LOCAL_RANK", "NODE_RANK", "SIZE", "LOCAL_SIZE"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        char setting[64];
        (void)snprintf(setting, sizeof setting, "OMPI_COMM_WORLD_%s=%d", names[i],
                       strstr(names[i], "RANK") ? pe : pe_count);
        words_set(environment, setting);
    }
}

pid_t spawn_pe(int pe)
{
    const struct words *exports = &plans[pe].program->exports;
    struct words environment = {0};
    words_append(&environment, environ);
    for (size_t i = 0; i < exports->count; i++)
        words_set(&environment, exports->word[i]);
    add_open_mpi_ranks(&environment, pe);
    server_describe_next(&environment);
    int pmi = pmi_connect(pe, &environment);

    int output[2];
    output_connect(pe, output);
    pid_t pid = fork();
    if (pid == 0)
        become_pe(pe, output, pmi, environment.word);
    int error = errno;
    close(pmi);
    close(output[0]);
    close(output[1]);
    words_free(&environment);
    hwloc_bitmap_free(plans[pe].cpus);
    errno = error;
    return pid;
}

bool spawn_explain_failure(int pe)
{
    int error = plans[pe].exec_error;
    if (error == ENOENT)
        output_say("cannot run %s: its interpreter was not found. If it is a script, check its #! "
                   "line, also for a Windows line ending.",
                   spawn_name(pe));
    else if (error)
        output_say("cannot run %s: %s.", spawn_name(pe), strerror(error));
    return error != 0;
}

const char *spawn_name(int pe)
{
    return plans[pe].program->argv.word[0];
}
