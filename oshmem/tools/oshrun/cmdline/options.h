/* The command line, parsed and checked. */
#ifndef OSHRUN_OPTIONS_H
#define OSHRUN_OPTIONS_H

#include "oshmem/tools/oshrun/cmdline/binding.h"
#include "oshmem/tools/oshrun/job/output.h"
#include "oshmem/tools/oshrun/util/util.h"

/* One of the programs between colons. */
struct program {
    int pes; /* 0 if not given */
    struct words argv;
    struct words exports; /* NAME=VALUE from -x */
    struct words hosts;   /* HOST or HOST:SLOTS, from --host */
    const char *hostfile;
    const char *directory;
};

struct options {
    struct program *programs;
    size_t program_count;
    struct words parameters; /* NAME=VALUE from --mca, each name once */
    struct words tune_files; /* absolute */
    struct words for_mpirun; /* options with no meaning on one node, as they were given */
    struct binding_policy binding;
    struct output_policy output;
    int reader; /* the PE that gets the standard input, or -1 */
    const char *app_file;
    const char *launcher;
    const char *profile; /* a folder */
    bool trace;
    double timeout; /* seconds, or 0 */
    bool check, hostile;
    bool report_bindings;
    bool exec;
};

/* Ends oshrun on a mistake, and after --help or --version. */
void options_parse(struct options *options, char **arguments);

/* The sum of the counts given so far. */
int options_total_pes(const struct options *options);

#endif
