#include "oshmem/tools/oshrun/cmdline/handover.h"

#include "oshmem/tools/oshrun/cmdline/translate.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define HANDED_OVER "OSHRUN_HANDED_OVER_TO"

int handover_allocated_nodes(void)
{
    const char *nodes = getenv("SLURM_JOB_NUM_NODES");
    if (!nodes)
        nodes = getenv("SLURM_NNODES");
    return nodes ? (unsigned short)strtol(nodes, NULL, 10) : 0;
}

bool handover_in_allocation(void)
{
    return handover_allocated_nodes() > 1;
}

/* Whether `word` is in the name of the file that links lead to. */
static bool really_named(const char *path, const char *word)
{
    char *real = realpath(path, NULL);
    bool named = real && strstr(basename(real), word);
    free(real);
    return named;
}

static bool is_usable(const char *path)
{
    struct stat self;
    struct stat file;
    if (stat(path, &file) == 0 && stat("/proc/self/exe", &self) == 0 &&
        self.st_dev == file.st_dev && self.st_ino == file.st_ino)
        return false;
    return is_executable(path);
}

/* MPICH's launcher, which may be called mpirun too. */
static bool is_hydra(const char *path)
{
    return really_named(path, "hydra") || really_named(path, "mpich");
}

/* The earliest folder of PATH wins, so that a loaded module beats the system's launcher. */
static char *search(const char *const *names, bool with_hydra)
{
    struct words folders = {0};
    struct words paths = {0};
    const char *path = getenv("PATH");
    words_split(&folders, path ? path : "/usr/bin:/bin", ":");
    for (size_t i = 0; i < folders.count; i++)
        for (const char *const *name = names; *name; name++)
            words_add(&paths, "%s/%s", folders.word[i], *name);
    char *found = NULL;
    for (size_t i = 0; i < paths.count && !found; i++)
        if (is_usable(paths.word[i]) && (with_hydra || !is_hydra(paths.word[i])))
            found = must(strdup(paths.word[i]));
    words_free(&paths);
    words_free(&folders);
    return found;
}

static char *find_named(const char *name)
{
    char *path = NULL;
    if (!strchr(name, '/'))
        path = search((const char *const[]){name, NULL}, true);
    else if (is_usable(name))
        path = must(strdup(name));
    if (!path)
        die(STATUS_NOT_FOUND,
            "cannot use --launcher %s. Name Open MPI's mpirun, prterun, srun or MPICH's mpiexec.",
            name);
    return path;
}

static char *find_launcher(const struct options *options, bool has_hosts)
{
    static const char *const open_mpi[] = {"mpirun.openmpi", "mpirun", "prterun", NULL};
    static const char *const slurm[] = {"srun", NULL};
    static const char *const mpich[] = {"mpiexec.hydra", NULL};
    char *path = NULL;
    if (!has_hosts && !translate_srun_obstacle(options))
        path = search(slurm, false);
    if (!path)
        path = search(open_mpi, false);
    if (!path)
        path = search(slurm, false);
    if (!path)
        path = search(mpich, true);
    if (!path)
        die(STATUS_NOT_FOUND,
            "a job on several hosts needs Open MPI's mpirun, prterun, srun or MPICH's mpiexec, and "
            "none is "
            "in PATH. Install one on every host (on Debian: apt install openmpi-bin), or use "
            "--host localhost to stay on this one.");
    return path;
}

/* The launcher keeps the time limit. Just before it, each PE prints what it is doing. */
static void ask_for_status(double timeout)
{
    struct words moment = {0};
    words_add(&moment, "%lld", (long long)time(NULL) + (long long)timeout - 2);
    setenv("TESSERA_STATUS_AT", moment.word[0], 1);
    words_free(&moment);
}

void handover(const struct options *options, const struct hosts *hosts)
{
    const char *earlier = getenv(HANDED_OVER);
    if (earlier)
        die(1,
            "%s, to which oshrun handed the job, has started oshrun again. Name the real "
            "launcher with --launcher; inside a job, use --host localhost.",
            earlier);
    char *path = options->launcher ? find_named(options->launcher)
                                   : find_launcher(options, hosts->names.count > 0);
    setenv(HANDED_OVER, path, 1);
    if (options->timeout > 0)
        ask_for_status(options->timeout);

    /* Open MPI takes a full path here for --prefix, so give it the name that a user would type. */
    struct words command = {0};
    words_add(&command, "%s", options->launcher ? options->launcher : basename(path));
    if (is_hydra(path))
        translate_for_hydra(&command, options, hosts);
    else if (strstr(basename(path), "srun"))
        translate_for_srun(&command, options, hosts);
    else if (strstr(basename(path), "prterun"))
        translate_for_mpirun(&command, options, hosts, DIALECT_PRTERUN);
    else
        translate_for_mpirun(&command, options, hosts,
                             really_named(path, "orterun") ? DIALECT_ORTE : DIALECT_MPIRUN);
    execv(path, command.word);
    die(STATUS_CANNOT_RUN, "cannot run the launcher %s: %s.", path, strerror(errno));
}
