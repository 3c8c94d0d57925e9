/* oshrun starts a job's PEs on this node, or hands the job to a launcher that reaches others. */
#include "oshmem/tools/oshrun/cmdline/handover.h"
#include "oshmem/tools/oshrun/cmdline/hosts.h"
#include "oshmem/tools/oshrun/cmdline/options.h"
#include "oshmem/tools/oshrun/cmdline/preload.h"
#include "oshmem/tools/oshrun/cmdline/processors.h"
#include "oshmem/tools/oshrun/cmdline/profile.h"
#include "oshmem/tools/oshrun/cmdline/rankfile.h"
#include "oshmem/tools/oshrun/cmdline/settings.h"
#include "oshmem/tools/oshrun/job/job.h"
#include "oshmem/tools/oshrun/job/spawn.h"

#include <fcntl.h>
#include <unistd.h>

/* If a standard descriptor is closed, the next file that we open would take its place. */
static void fill_standard_descriptors(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) < 0)
            die(1, "cannot open /dev/null.");
}

/* The size of a local job with no -n: the slots of its host list, or else what the cores hold. */
static int default_pes(const struct options *options, const struct hosts *hosts)
{
    if (options->program_count > 1)
        die(STATUS_USAGE, "with several programs, each needs its own -n.");
    int by_cores = binding_default_pes(&options->binding);
    if (hosts->slots == 0 || options->binding.pes_per_object)
        return by_cores;
    return hosts->slots == 1 && hosts->slotless == 1 ? by_cores : hosts->slots;
}

int main(int argc, char **argv)
{
    static struct options options;
    static struct hosts hosts;
    fill_standard_descriptors();
    options_parse(&options, argv + (argc > 0));
    if (options.exec) {
        processors_restrict(&options.binding);
        spawn_in_place(options.programs);
    }
    settings_export(&options);
    preload_for_python(&options);
    profile_prepare(&options);
    rankfile_read(&options);

    bool remote = false;
    bool listed = false;
    for (size_t i = 0; i < options.program_count; i++) {
        hosts_free(&hosts);
        hosts_read(&hosts, &options.programs[i]);
        remote |= hosts.remote;
        listed |= hosts.names.count > 0;
    }
    if (remote || options.launcher || (!listed && handover_in_allocation()))
        handover(&options, &hosts);

    settings_fit_one_host();
    processors_restrict(&options.binding);
    for (size_t i = 0; i < options.program_count; i++)
        if (options.programs[i].pes == 0)
            options.programs[i].pes = default_pes(&options, &hosts);
    rankfile_bind(&options);
    return job_run(&options);
}
