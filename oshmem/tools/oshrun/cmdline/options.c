/* getopt cannot read this command line: --mca takes two values, and options start again after each
 * colon. An option is one row of the table, which also makes the help text. */
#include "config.h"

#include "oshmem/tools/oshrun/cmdline/options.h"

#include "oshmem/tools/oshrun/cmdline/processors.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

/* One option as the user gave it. */
struct use {
    struct options *options;
    struct program *program;
    const char *name;
    const char *value[2];
    const struct option *option;
};

struct option {
    const char *names;  /* any of them works with one dash or two */
    const char *values; /* a word for each value that it takes */
    void (*apply)(const struct use *use);
    const char *help;
};

static void print_help(const struct use *use);
static char **parse_option(struct options *options, struct program *program, char **next);

static void print_version(const struct use *use)
{
    (void)use;
    puts("oshrun (" PACKAGE_NAME ") " PACKAGE_VERSION);
    exit(0);
}

static void set_pes(const struct use *use)
{
    use->program->pes = parse_count(use->name, use->value[0]);
}

static void add_export(const struct use *use)
{
    const char *text = use->value[0];
    size_t length = strcspn(text, "=");
    if (length == 0 || text[0] == '-')
        die(STATUS_USAGE, "-x needs NAME or NAME=VALUE, not '%s'.", text);
    if (text[length] == '=') {
        words_add(&use->program->exports, "%s", text);
        return;
    }
    /* NAME, or PREFIX* for all that begin so. */
    bool wildcard = text[length - 1] == '*';
    length -= wildcard;
    for (char **variable = environ; *variable; variable++)
        if (strncmp(*variable, text, length) == 0 && (wildcard || (*variable)[length] == '='))
            words_add(&use->program->exports, "%s", *variable);
    if (!wildcard && !getenv(text))
        (void)fprintf(stderr, "oshrun: warning: -x %s: that variable is not set.\n", text);
}

/* Open MPI's other way to write -x. */
static void add_export_list(const struct use *use)
{
    struct words list = {0};
    words_split(&list, use->value[1], ";");
    for (size_t i = 0; i < list.count; i++)
        add_export(&(struct use){.program = use->program, .value = {list.word[i]}});
    words_free(&list);
}

static void add_parameter(const struct use *use)
{
    const char *name = use->value[0];
    static const char legal[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
    if (!*name || name[strspn(name, legal)])
        die(STATUS_USAGE,
            "'%s' is not a parameter's name. Write %s NAME VALUE, as in %s scoll basic.", name,
            use->name, use->name);
    if (strcmp(name, "mca_base_env_list") == 0) {
        add_export_list(use);
        return;
    }
    struct words setting = {0};
    words_add(&setting, "%s=%s", name, use->value[1]);
    words_set(&use->options->parameters, setting.word[0]);
    words_free(&setting);
}

static void set_check(const struct use *use)
{
    words_set(&use->options->parameters, "oshmem_check=1");
    use->options->check = true;
}

static void set_hostile(const struct use *use)
{
    struct words setting = {0};
    words_add(&setting, "oshmem_hostile=%d", parse_count(use->name, use->value[0]));
    words_set(&use->options->parameters, setting.word[0]);
    words_free(&setting);
    use->options->hostile = true;
}

static void add_tune_files(const struct use *use)
{
    struct words files = {0};
    words_split(&files, use->value[0], ",");
    if (files.count == 0)
        die(STATUS_USAGE, "%s needs a file's name.", use->name);
    for (size_t i = 0; i < files.count; i++) {
        const char *name = files.word[i];
        struct stat file;
        if (access(name, R_OK) != 0 || stat(name, &file) != 0)
            die(STATUS_USAGE, "cannot read the --tune file %s: %s.", name, strerror(errno));
        if (!S_ISREG(file.st_mode) && !S_ISCHR(file.st_mode))
            die(STATUS_USAGE, "the --tune file %s is not a plain file, which each PE could read.",
                name);
        char *path = must(realpath(name, NULL));
        if (strchr(path, ','))
            die(STATUS_USAGE, "the path of the --tune file %s has a comma. Move the file.", path);
        words_add(&use->options->tune_files, "%s", path);
        free(path);
    }
    words_free(&files);
}

static void set_timeout(const struct use *use)
{
    char *end;
    double seconds = strtod(use->value[0], &end);
    if (end == use->value[0] || *end || !(seconds >= 0 && seconds <= 1e9))
        die(STATUS_USAGE, "%s needs a number of seconds, not '%s'.", use->name, use->value[0]);
    use->options->timeout = seconds;
}

static void set_bind_to(const struct use *use)
{
    binding_parse_bind(&use->options->binding, use->value[0]);
}

static void set_map_by(const struct use *use)
{
    binding_parse_map(&use->options->binding, use->value[0]);
}

static void set_cpu_set(const struct use *use)
{
    free(use->options->binding.cpu_set);
    use->options->binding.cpu_set = processors_clean(use->name, use->value[0]);
}

static void set_exec(const struct use *use)
{
    use->options->exec = true;
}

static void set_rankfile(const struct use *use)
{
    use->options->binding.rankfile = use->value[0];
}

static void set_hwthreads(const struct use *use)
{
    use->options->binding.hwthreads = true;
}

static void set_report_bindings(const struct use *use)
{
    use->options->report_bindings = true;
}

static void set_display(const struct use *use)
{
    use->options->report_bindings |=
        strcasestr(use->value[0], "bind") || strcasestr(use->value[0], "map");
}

/* DIR, with one of Open MPI's qualifiers or none. */
static void set_output_folder(const struct use *use)
{
    static struct words folders;
    struct output_policy *output = &use->options->output;
    const char *text = use->value[0];
    const char *colon = strrchr(text, ':');
    output->only_files = colon && strcasecmp(colon, ":nocopy") == 0;
    bool qualified = output->only_files || (colon && strcasecmp(colon, ":copy") == 0);
    words_add(&folders, "%.*s", (int)(qualified ? (size_t)(colon - text) : strlen(text)), text);
    output->folder = folders.word[folders.count - 1];
    if (!*output->folder)
        die(STATUS_USAGE, "%s needs a folder's name.", use->name);
}

static void set_output(const struct use *use)
{
    struct output_policy *output = &use->options->output;
    struct words items = {0};
    words_split(&items, use->value[0], ",");
    for (size_t i = 0; i < items.count; i++) {
        char *item = items.word[i];
        const char *value = strchr(item, '=');
        if (strcasecmp(item, "tag") == 0)
            output->tag = true;
        else if (strcasecmp(item, "timestamp") == 0)
            output->timestamp = true;
        else if (strncasecmp(item, "merge", strlen("merge")) == 0)
            output->merge = true;
        else if (strcasecmp(item, "unordered") == 0)
            output->unordered = true;
        else if (value && (strncasecmp(item, "dir", 3) == 0 || strncasecmp(item, "file", 4) == 0))
            set_output_folder(
                &(struct use){.options = use->options, .name = use->name, .value = {value + 1}});
        else
            die(STATUS_USAGE,
                "%s does not know '%s'. Use tag, timestamp, merge, unordered or dir=DIR.",
                use->name, item);
    }
    words_free(&items);
}

static void set_reader(const struct use *use)
{
    const char *text = use->value[0];
    char *end;
    long pe = strtol(text, &end, 10);
    if (strcasecmp(text, "none") == 0)
        pe = -1;
    else if (end == text || *end || pe < 0 || pe >= MAX_PES)
        die(STATUS_USAGE, "%s needs a PE's number or none, not '%s'.", use->name, text);
    use->options->reader = (int)pe;
}

static void set_app_file(const struct use *use)
{
    if (use->options->app_file || use->options->program_count > 1)
        die(STATUS_USAGE, "%s can be given once, in place of all programs.", use->name);
    use->options->app_file = use->value[0];
}

static void set_directory(const struct use *use)
{
    use->program->directory = use->value[0];
}

static void add_hosts(const struct use *use)
{
    words_split(&use->program->hosts, use->value[0], ", \t\r\n");
    if (use->program->hosts.count == 0)
        die(STATUS_USAGE, "%s needs a host's name.", use->name);
}

static void set_hostfile(const struct use *use)
{
    use->program->hostfile = use->value[0];
}

static void set_launcher(const struct use *use)
{
    use->options->launcher = use->value[0];
}

static void set_profile(const struct use *use)
{
    use->options->profile = use->value[0];
}

static void set_trace(const struct use *use)
{
    use->options->trace = true;
}

static void keep_for_mpirun(const struct use *use)
{
    words_add(&use->options->for_mpirun, "--%s", use->name + strspn(use->name, "-"));
    for (size_t i = 0; i < COUNT_OF(use->value) && use->value[i]; i++)
        words_add(&use->options->for_mpirun, "%s", use->value[i]);
}

/* The row's help is the option that it stands for, with one value. In that value, the row's own
 * word for a value stands for the count that the user gave. */
static void same_as(const struct use *use)
{
    struct words words = {0};
    words_split(&words, use->option->help, " ");
    const char *pattern = words.word[1];
    const char *gap = use->value[0] ? strstr(pattern, use->option->values) : NULL;
    if (gap)
        words_add(&words, "%.*s%d%s", (int)(gap - pattern), pattern,
                  parse_count(use->name, use->value[0]), gap + strlen(use->option->values));
    parse_option(use->options, use->program,
                 (char *[]){words.word[0], words.word[words.count - 1], NULL});
    words_free(&words);
}

static const struct option table[] = {
    {"-n, -np, -c", "N", set_pes, "start N PEs (default: one per core)"},
    {"-N, --npernode, -ppn", "N", same_as, "--map-by ppr:N:node"},
    {"--app", "FILE", set_app_file, "read the programs from FILE, one a line"},
    {"--mca, --gmca, --omca", "NAME VALUE", add_parameter,
     "set a parameter (see oshmem_info --all)"},
    {"--tune, -am", "FILE[,FILE]", add_tune_files, "read parameters from files"},
    {"-x", "NAME[=VALUE]", add_export, "give the PEs an environment variable"},
    {"--check", "", set_check, "look for mistakes in the use of the library"},
    {"--hostile", "SEED", set_hostile, "complete operations late and out of order"},
    {"--wdir, --wd", "DIR", set_directory, "start the PEs in DIR"},
    {"--bind-to", "LEVEL", set_bind_to, "none, hwthread, core, l3cache, numa, package, ..."},
    {"--map-by", "LEVEL[:PE=n]", set_map_by, "a level, slot, node or ppr:N:LEVEL"},
    {"--cpu-set, --cpu-list", "LIST", set_cpu_set, "use only these cores, as in 0,2-3"},
    {"--exec", "", set_exec, "start no job: keep to --cpu-set and become the program"},
    {"-rf, --rankfile", "FILE", set_rankfile, "read each PE's host and cores from FILE"},
    {"--use-hwthread-cpus", "", set_hwthreads, "count hardware threads as cores"},
    {"--report-bindings", "", set_report_bindings, "print where each PE runs"},
    {"--display", "WHAT", set_display, "for bind or map, the same"},
    {"--output", "HOW[,HOW]", set_output, "tag, timestamp, merge (stderr), unordered, dir=DIR"},
    {"--output-filename", "DIR", set_output_folder, "copy each PE's output to files in DIR"},
    {"--stdin", "PE", set_reader, "give the input to this PE (default: 0), or to none"},
    {"--timeout", "SECONDS", set_timeout, "then say what each PE does, and end with status 110"},
    {"--profile", "DIR", set_profile, "write a profile of the job to DIR"},
    {"--trace", "", set_trace, "add a timeline to the profile"},
    {"-H, --host", "HOST[:N],...", add_hosts, "run on these hosts"},
    {"--hostfile, --machinefile", "FILE", set_hostfile, "run on the hosts in FILE"},
    {"--launcher", "PROGRAM", set_launcher, "hand over to this mpirun, prterun or srun"},
    {"--prtemca, --pmixmca", "NAME VALUE", keep_for_mpirun, "passed on to mpirun or prterun"},
    {"--prefix", "DIR", keep_for_mpirun, "passed on to mpirun or prterun"},
    {"--rank-by", "LEVEL", keep_for_mpirun, "passed on to mpirun or prterun"},
    {"--tag-output", "", same_as, "--output tag"},
    {"--timestamp-output", "", same_as, "--output timestamp"},
    {"--merge-stderr-to-stdout", "", same_as, "--output merge"},
    {"--display-map", "", same_as, "--display map"},
    {"--pernode", "", same_as, "--map-by ppr:1:node"},
    {"--npersocket", "N", same_as, "--map-by ppr:N:package"},
    {"--bynode", "", same_as, "--map-by node"},
    {"--byslot", "", same_as, "--map-by slot"},
    {"--bycore", "", same_as, "--map-by core"},
    {"--bysocket", "", same_as, "--map-by package"},
    {"--bind-to-none", "", same_as, "--bind-to none"},
    {"--bind-to-core", "", same_as, "--bind-to core"},
    {"--bind-to-socket", "", same_as, "--bind-to package"},
    {"--get-stack-traces", "", NULL, "accepted: --timeout says what each PE does"},
    {"--report-state-on-timeout", "", NULL, "accepted: --timeout says what each PE does"},
    {"--oversubscribe", "", NULL, "accepted: PEs may always outnumber cores"},
    {"--allow-run-as-root", "", NULL, "accepted: root may always run jobs"},
    {"-q, --quiet, -v, --verbose", "", NULL, "accepted: oshrun reports only failures"},
    {"-h, --help", "", print_help, "print this text"},
    {"-V, --version", "", print_version, "print the version"},
};

static void print_help(const struct use *use)
{
    (void)use;
    puts("Usage: oshrun [OPTION]... PROGRAM [ARGUMENT]... [: [OPTION]... PROGRAM ...]\n"
         "Runs an OpenSHMEM program as several processing elements (PEs).\n");
    for (size_t i = 0; i < COUNT_OF(table); i++)
        printf("  %s %-*s %s%s\n", table[i].names, 33 - (int)strlen(table[i].names),
               table[i].values, table[i].apply == same_as ? "the same as " : "", table[i].help);
    puts("\nThe exit status is that of the first PE that fails. See oshrun(1).");
    exit(0);
}

static const struct option *find_option(const char *name, size_t length)
{
    for (size_t i = 0; i < COUNT_OF(table); i++) {
        for (const char *known = table[i].names; *known;) {
            known += strspn(known, ", -");
            size_t known_length = strcspn(known, ",");
            if (known_length == length && strncmp(known, name, length) == 0)
                return &table[i];
            known += known_length;
        }
    }
    return NULL;
}

/* Applies the option at `next` and returns what follows it. */
static char **parse_option(struct options *options, struct program *program, char **next)
{
    const char *word = *next++;
    const char *name = word + (word[1] == '-' ? 2 : 1);
    size_t length = strcspn(name, "=");
    const char *attached = name[length] ? name + length + 1 : NULL;
    const struct option *option = find_option(name, length);
    if (!option && name[0] == 'n') { /* -n4, -np4 */
        length = name[1] == 'p' ? 2 : 1;
        attached = name + length;
        if (*attached >= '0' && *attached <= '9')
            option = find_option(name, length);
    }
    if (!option)
        die(STATUS_USAGE, "unknown option %s. See oshrun --help.", word);

    char spelling[64];
    (void)snprintf(spelling, sizeof spelling, "%.*s", (int)(name + length - word), word);
    struct use use = {options, program, spelling, {attached, NULL}, option};
    size_t wanted = !*option->values ? 0 : strchr(option->values, ' ') ? 2 : 1;
    if (attached && wanted == 0)
        die(STATUS_USAGE, "%s takes no value.", spelling);
    for (size_t i = attached ? 1 : 0; i < wanted; i++) {
        if (!*next)
            die(STATUS_USAGE, "%s lacks a value. Write %s %s.", spelling, spelling, option->values);
        use.value[i] = *next++;
    }
    if (option->apply)
        option->apply(&use);
    return next;
}

/* The file's lines, as the words of a command line with colons between them. */
static char **read_app_file(const char *name)
{
    static struct words arguments; /* the options point into it */
    struct words lines = {0};
    char *text = read_text("--app file", name);
    words_split(&lines, after_mark(text), "\r\n");
    for (size_t i = 0; i < lines.count; i++) {
        char *line = lines.word[i];
        line[strcspn(line, "#")] = '\0';
        if (arguments.count > 0 && line[strspn(line, " \t")])
            words_add(&arguments, ":");
        words_split(&arguments, line, " \t");
    }
    if (arguments.count == 0)
        die(STATUS_USAGE, "the --app file %s names no program.", name);
    words_free(&lines);
    free(text);
    return arguments.word;
}

static char **parse_options(struct options *options, struct program *program, char **next)
{
    while (*next && (*next)[0] == '-' && strcmp(*next, "--") != 0)
        next = parse_option(options, program, next);
    return next;
}

static char **parse_program(struct options *options, char **next)
{
    options->programs =
        must(reallocarray(options->programs, options->program_count + 1, sizeof(struct program)));
    struct program *program = &options->programs[options->program_count++];
    *program = (struct program){0};
    if (program != options->programs) /* the first program's -x options hold for all */
        words_append(&program->exports, options->programs[0].exports.word);

    next = parse_options(options, program, next);
    if (options->app_file && program == options->programs) {
        if (*next)
            die(STATUS_USAGE, "--app gives the programs, so '%s' is one too many.", *next);
        next = parse_options(options, program, read_app_file(options->app_file));
    }
    if (*next && strcmp(*next, "--") == 0)
        next++;
    for (; *next && strcmp(*next, ":") != 0; next++)
        words_add(&program->argv, "%s", *next);
    if (program->argv.count == 0)
        die(STATUS_USAGE, "no program to run%s. Try oshrun -n 2 ./program, or see oshrun --help.",
            options->program_count > 1 ? " after ':'" : "");
    return next;
}

void options_parse(struct options *options, char **arguments)
{
    char **next = parse_program(options, arguments);
    while (*next)
        next = parse_program(options, next + 1);
    if ((options->check || options->hostile) && options->profile)
        die(STATUS_USAGE, "%s cannot be combined with --profile. Run the job once with each.",
            options->check ? "--check" : "--hostile");
}

int options_total_pes(const struct options *options)
{
    int total = 0;
    for (size_t i = 0; i < options->program_count; i++)
        if ((total += options->programs[i].pes) > MAX_PES)
            die(STATUS_USAGE, "the programs add up to more than %d PEs.", MAX_PES);
    return total;
}
