/* oshrun starts a job's PEs on this node, or hands the job to a launcher that reaches others. */
#include "job.h"
#include "options.h"
#include "settings.h"

#include <fcntl.h>
#include <unistd.h>

/* If a standard descriptor is closed, the next file that we open would take its place. */
static void fill_standard_descriptors(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) < 0)
            die(1, "cannot open /dev/null.");
}

int main(int argc, char **argv)
{
    static struct options options;
    fill_standard_descriptors();
    options_parse(&options, argv + (argc > 0));
    settings_export(&options);
    if (!options.programs[0].pes)
        options.programs[0].pes = binding_default_pes(&options.binding);
    /* The PMIx server's threads still run, so exit handlers must not. */
    _exit(job_run(&options));
}
