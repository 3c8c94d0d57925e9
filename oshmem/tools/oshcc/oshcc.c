/* The compiler wrapper, built once as oshcc and once as oshc++ (see Makefile.mk). It runs the
 * real compiler with the user's arguments between our compile flags and our link flags. Paths are
 * relative to the wrapper's own file, so an installed tree can move. */
#include "config.h"

#include <err.h>
#include <errno.h>
#include <libgen.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    PART_COMPILER = 1,
    PART_COMPILE = 2,
    PART_USER = 4,
    PART_LINK = 8,
    PART_INCDIR = 16,
    PART_LIBDIR = 32,
    PART_LIBS = 64,
    PART_VERSION = 128,
    PART_COMMAND = PART_COMPILER | PART_COMPILE | PART_USER | PART_LINK,
};

/* Spelled with one dash or two. */
static const struct {
    const char *name;
    unsigned parts;
} queries[] = {
    {"-show", PART_COMMAND},
    {"-showme", PART_COMMAND},
    {"-showme:command", PART_COMPILER},
    {"-showme:compile", PART_COMPILE},
    {"-showme:link", PART_LINK},
    {"-showme:incdirs", PART_INCDIR},
    {"-showme:libdirs", PART_LIBDIR},
    {"-showme:libs", PART_LIBS},
    {"-showme:version", PART_VERSION},
};

static const char *const stop_before_link[] = {
    "-c",        "-E",           "-S",         "-M",        "-MM",           "-r",
    "--compile", "--preprocess", "--assemble", "--analyze", "-fsyntax-only", NULL};

/* The word after one of these is its value: neither an input file nor an option of the driver. */
static const char *const take_value[] = {
    "-o",       "-x",      "-I",         "-L",        "-D",        "-U",
    "-B",       "-MF",     "-MT",        "-MQ",       "-include",  "-imacros",
    "-isystem", "-iquote", "-idirafter", "-isysroot", "-Xlinker",  "-Xassembler",
    "-Xclang",  "-mllvm",  "-target",    "--param",   "--sysroot", "-Xpreprocessor",
    NULL};

struct words {
    const char **word; /* ends with NULL */
    size_t count;
};

struct request {
    struct words user; /* the arguments that are for the compiler */
    unsigned query;    /* the parts to print, or 0 to run the compiler */
    bool has_input;
    bool no_link;
    bool is_static;
};

static void add(struct words *list, const char *word)
{
    const char **grown =
        (const char **)reallocarray((void *)list->word, list->count + 2, sizeof *grown);
    if (!grown || !word)
        err(1, "cannot build the command");
    grown[list->count++] = word;
    grown[list->count] = NULL;
    list->word = grown;
}

static char *join(const char *first, const char *second)
{
    char *joined;
    if (asprintf(&joined, "%s%s", first, second) < 0)
        err(1, "cannot build the command");
    return joined;
}

static bool is_among(const char *word, const char *const *list)
{
    while (*list && strcmp(*list, word) != 0)
        list++;
    return *list != NULL;
}

/* The installed folder at `relative` from the wrapper's own. */
static char *installed(const char *relative)
{
    char *self = realpath("/proc/self/exe", NULL);
    if (!self)
        err(1, "cannot find my own file through /proc/self/exe");
    char *path = join(dirname(self), relative);
    char *folder = realpath(path, NULL);
    if (!folder)
        err(1, "the installation is incomplete (run make install): %s", path);
    free(path);
    free(self);
    return folder;
}

static unsigned query_parts(const char *argument)
{
    const char *name = argument + (strncmp(argument, "--", 2) == 0);
    for (size_t i = 0; i < sizeof queries / sizeof *queries; i++)
        if (strcmp(name, queries[i].name) == 0)
            return queries[i].parts;
    if (strncmp(name, "-showme:", strlen("-showme:")) == 0)
        errx(1,
             "unknown option %s. After --showme: comes compile, link, command, incdirs, "
             "libdirs, libs or version.",
             argument);
    return 0;
}

static void read_arguments(struct request *request, char **argument)
{
    for (; *argument; argument++) {
        const char *word = *argument;
        unsigned parts = query_parts(word);
        if (parts) {
            request->query |= parts;
            continue;
        }
        add(&request->user, word);
        if (is_among(word, take_value) && argument[1])
            add(&request->user, *++argument);
        else if (is_among(word, stop_before_link))
            request->no_link = true;
        else if (strcmp(word, "-static") == 0 || strcmp(word, "--static") == 0 ||
                 strcmp(word, "-static-pie") == 0)
            request->is_static = true;
        else if (word[0] != '-' || word[1] == '\0' || word[1] == 'l' ||
                 strncmp(word, "-Wl,", 4) == 0)
            request->has_input = true;
    }
}

static void add_compiler(struct words *command)
{
    static char *text; /* the command points into it */
    const char *chosen = getenv(WRAPPER_VARIABLE);
    if (!chosen || chosen[strspn(chosen, " \t\r\n")] == '\0')
        chosen = WRAPPER_COMPILER;
    text = join(chosen, "");
    for (char *word = strtok(text, " \t\r\n"); word; word = strtok(NULL, " \t\r\n"))
        add(command, word);
}

static void add_link_flags(struct words *command, const char *libdir)
{
    add(command, join("-L", libdir));
    if (strchr(libdir, ',')) { /* -Wl would split the path */
        add(command, "-Xlinker");
        add(command, join("-rpath=", libdir));
    } else {
        add(command, join("-Wl,-rpath,", libdir));
    }
    add(command, "-ltessera");
    add(command, "-lm");
}

static void build_command(struct words *command, unsigned parts, const struct words *user)
{
    if (parts & PART_VERSION) {
        add(command, PACKAGE_NAME);
        add(command, PACKAGE_VERSION);
    }
    if (parts & PART_COMPILER)
        add_compiler(command);
    if (parts & (PART_COMPILE | PART_INCDIR)) {
        static char *incdir;
        incdir = installed("/" WRAPPER_INCDIR);
        add(command, parts & PART_COMPILE ? join("-I", incdir) : incdir);
    }
    if (parts & (PART_COMPILE | PART_LINK))
        add(command, "-pthread");
    for (size_t i = 0; (parts & PART_USER) && i < user->count; i++)
        add(command, user->word[i]);
    if (parts & (PART_LINK | PART_LIBDIR)) {
        static char *libdir;
        libdir = installed("/" WRAPPER_LIBDIR);
        if (parts & PART_LINK)
            add_link_flags(command, libdir);
        else
            add(command, libdir);
    }
    if (parts & PART_LIBS) {
        add(command, "tessera");
        add(command, "m");
    }
}

/* Prints a word so that a shell reads it back unchanged. */
static void print_quoted(const char *word)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=/.,:@%";
    if (*word && word[strspn(word, plain)] == '\0') {
        printf("%s", word);
        return;
    }
    putchar('\'');
    for (; *word; word++)
        if (*word == '\'')
            printf("'\\''");
        else
            putchar(*word);
    putchar('\'');
}

int main(int argc, char **argv)
{
    static struct request request;
    static struct words command;
    read_arguments(&request, argv + (argc > 0));

    unsigned parts = request.query ? request.query : PART_COMMAND;
    /* With nothing to link, as in `oshcc -v`, a library would make the compiler run the linker.
     * A query with no input stands for any later command, so it shows everything. */
    if (parts == PART_COMMAND && (request.no_link || (!request.has_input && !request.query)))
        parts &= ~(unsigned)PART_LINK;
    if ((parts & PART_LINK) && request.is_static)
        errx(1, "cannot link statically: Tessera loads its components as shared objects. Remove "
                "-static, or put single libraries between -Wl,-Bstatic and -Wl,-Bdynamic.");
    build_command(&command, parts, &request.user);

    if (request.query) {
        for (size_t i = 0; i < command.count; i++) {
            if (i > 0)
                putchar(' ');
            print_quoted(command.word[i]);
        }
        putchar('\n');
        return fflush(stdout) != 0;
    }

    /* A build that sets both CC and our variable to the wrapper would otherwise never end. */
    unsetenv(WRAPPER_VARIABLE);
    execvp(command.word[0], (char *const *)command.word);
    errx(errno == ENOENT ? 127 : 126,
         "cannot run the compiler %s: %s. Install it, or name another in " WRAPPER_VARIABLE ".",
         command.word[0], strerror(errno));
}
