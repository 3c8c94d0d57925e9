/* oshmem_info: reads its options and lets the library list its components and parameters. */
#include "config.h"
#include "oshmem/core/runtime/info.h"

#include <errno.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char usage[] =
    "Usage: oshmem_info [OPTION]...\n"
    "Lists Tessera's version, components and parameters.\n"
    "\n"
    "  -a, --all                     also list every parameter: value, source and help\n"
    "  --param FRAMEWORK COMPONENT   list only those parameters; either name may be \"all\"\n"
    "  --parsable, --parseable       print fields separated by colons, for scripts\n"
    "  --mca NAME VALUE              set a parameter, as oshrun does\n"
    "  --tune FILE                   read parameters from FILE, as oshrun does\n"
    "  -l, --level N                 accepted for Open MPI's scripts; nothing is ever hidden\n"
    "  -V, --version                 print the version\n"
    "  -h, --help                    print this text\n";

static const struct option options[] = {
    {"all", no_argument, NULL, 'a'},
    {"param", required_argument, NULL, 'P'},
    {"params", required_argument, NULL, 'P'},
    {"parsable", no_argument, NULL, 'S'},
    {"parseable", no_argument, NULL, 'S'},
    {"pretty-print", no_argument, NULL, 'R'},
    {"mca", required_argument, NULL, 'M'},
    {"gmca", required_argument, NULL, 'M'},
    {"tune", required_argument, NULL, 'T'},
    {"level", required_argument, NULL, 'l'},
    {"version", no_argument, NULL, 'V'},
    {"help", no_argument, NULL, 'h'},
    {0},
};

static _Noreturn void reject(const char *problem, const char *word)
{
    fprintf(stderr, "oshmem_info: %s \"%s\". Try oshmem_info --help.\n", problem, word);
    exit(1);
}

/* Sets TESSERA_MCA_<name>, or with `add` makes `value` the last item of its list. */
static void set_variable(const char *name, const char *value, bool add)
{
    char *variable;
    char *text;
    if (asprintf(&variable, "TESSERA_MCA_%s", name) < 0)
        reject("out of memory for", name);
    const char *const old = add ? getenv(variable) : NULL;
    if (asprintf(&text, "%s%s%s", old ? old : "", old ? "," : "", value) < 0 ||
        setenv(variable, text, 1) != 0)
        reject("cannot set the parameter", name);
    free(variable);
    free(text);
}

/* The library sees what it would see under oshrun. */
static void set_parameter(const char *name, const char *value, bool add)
{
    set_variable(name, value, add);
    set_variable("FROM_COMMAND_LINE", name, true);
}

static void check_level(const char *text)
{
    if (text[0] < '1' || text[0] > '9' || text[1])
        reject("--level takes a number from 1 to 9, not", text);
}

static int finish(void)
{
    if (fflush(stdout) == 0 && !ferror(stdout))
        return 0;
    fprintf(stderr, "oshmem_info: cannot write the output: %s.\n", strerror(errno));
    return 1;
}

typedef struct request {
    bool all, parsable, version, help;
    size_t filter_count;
    tsr_info_filter_t *filters; /* room for one for each argument */
} request_t;

static void read_options(int argc, char **argv, request_t *request)
{
    bool tuned = false;
    for (int option; (option = getopt_long_only(argc, argv, "+:ahl:V", options, NULL)) != -1;) {
        switch (option) {
        case 'a':
            request->all = true;
            break;
        case 'P': {
            const bool has_component = optind < argc && argv[optind][0] != '-';
            request->filters[request->filter_count++] =
                (tsr_info_filter_t){optarg, has_component ? argv[optind++] : "all"};
            break;
        }
        case 'S':
        case 'R':
            request->parsable = option == 'S';
            break;
        case 'M':
            if (optind == argc)
                reject("--mca needs a value after the name", optarg);
            set_parameter(optarg, argv[optind++], false);
            break;
        case 'T':
            set_parameter("mca_base_tune_files", optarg, tuned);
            tuned = true;
            break;
        case 'l':
            check_level(optarg);
            break;
        case 'V':
            request->version = true;
            break;
        case 'h':
            request->help = true;
            break;
        default:
            reject(option == ':' ? "a value is missing after" : "unknown option", argv[optind - 1]);
        }
    }
    if (optind < argc)
        reject("unexpected argument", argv[optind]);
}

int main(int argc, char **argv)
{
    static const tsr_info_filter_t everything = {"all", "all"};
    request_t request = {.filters = tsr_calloc((size_t)argc, sizeof *request.filters)};
    read_options(argc, argv, &request);
    if (request.help)
        fputs(usage, stdout);
    else if (request.version)
        puts(request.parsable ? "oshmem:version:full:" PACKAGE_VERSION
                              : "oshmem_info (Tessera) " PACKAGE_VERSION);
    else if (request.all)
        tsr_info_print(request.parsable, true, &everything, 1);
    else
        tsr_info_print(request.parsable, !request.filter_count, request.filters,
                       request.filter_count);
    free(request.filters);
    return finish();
}
