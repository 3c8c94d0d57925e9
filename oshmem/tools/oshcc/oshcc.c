/* The compiler wrapper, built as oshcc, oshc++ and oshfort (see Makefile.mk). It runs the
 * real compiler with the user's arguments between our compile flags and our link flags. Paths are
 * relative to the wrapper's own file, so an installed tree can move. */
#include "config.h"

#include "oshmem/tools/hooks/wrapped.h"
#include "oshmem/tools/oshcc/block_data.h"
#include "oshmem/tools/oshcc/compiler.h"

#include <err.h>
#include <libgen.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#ifndef WRAPPER_FORTRAN_FLAGS
#define WRAPPER_FORTRAN_FLAGS ""
#endif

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

static const char *const stop_before_link[] = {"-c",
                                               "-E",
                                               "-S",
                                               "-M",
                                               "-MM",
                                               "-r",
                                               "--compile",
                                               "--preprocess",
                                               "--assemble",
                                               "--analyze",
                                               "-fsyntax-only",
                                               "--syntax-only",
                                               "--dependencies",
                                               "--user-dependencies",
                                               "--precompile",
                                               "-emit-ast",
                                               NULL};

/* The word after one of these is its value: neither an input file nor an option of the driver. */
static const char *const take_value[] = {
    "-o",       "-x",      "-I",         "-L",        "-D",        "-U",
    "-B",       "-MF",     "-MT",        "-MQ",       "-include",  "-imacros",
    "-isystem", "-iquote", "-idirafter", "-isysroot", "-Xlinker",  "-Xassembler",
    "-Xclang",  "-mllvm",  "-target",    "--param",   "--sysroot", "-Xpreprocessor",
    "-J",       "-z",      "-u",         "-T",        NULL};

/* What makefiles call other OpenSHMEM libraries. */
static const char *const library_aliases[] = {"oshmem", "sma", "openshmem", "shmem", NULL};

static const char *const header_endings[] = {".h", ".hh", ".hpp", ".hxx", ".H", NULL};

struct request {
    struct words user;    /* the arguments that are for the compiler */
    unsigned query;       /* the parts to print, or 0 to run the compiler */
    const char *compiler; /* the user's choice, or NULL */
    const char *language; /* of the last -x, or NULL */
    bool has_input;       /* for the linker */
    bool has_source;
    const char *fortran_header; /* the folder of a shmem.fh for BLOCK DATA, or NULL */
    bool names_fortran_header;
    bool has_c;
    bool has_fortran;
    bool no_link;
    bool is_static;
    bool wants_all_static;
    bool uses_mpi;
    bool races;
};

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

static bool is_fortran_wrapper(void)
{
    return strcmp(WRAPPER_VARIABLE, "OSHMEM_FC") == 0;
}

static void note_file(struct request *request, const char *path)
{
    static const char *const compiled[] = {".o", ".a", ".so", NULL};
    const char *const dot = strrchr(path, '.');
    const char *const ending = dot ? dot : "";
    const bool named = request->language && strcmp(request->language, "none") != 0;
    /* A header is precompiled, and not linked. */
    request->has_input |=
        named ? !strstr(request->language, "header") : !is_among(ending, header_endings);
    request->has_source |= !is_among(ending, compiled);
    const bool is_fortran = named ? request->language[0] == 'f' : strncasecmp(ending, ".f", 2) == 0;
    request->has_fortran |= is_fortran;
    request->has_c |= !is_fortran && strcmp(ending, ".c") == 0;
    struct stat file; /* a pipe can be read only once */
    if (is_fortran_wrapper() && is_fortran && !request->names_fortran_header &&
        stat(path, &file) == 0 && S_ISREG(file.st_mode) && block_data_is_in(path))
        request->fortran_header = FORTRAN_CONSTANTS;
}

/* The user's -I follows ours, so one for another shmem.fh has to be repeated before it. */
static void note_include_folder(struct request *request, const char *folder)
{
    const bool types = strstr(folder, FORTRAN_TYPES);
    if (types || strstr(folder, FORTRAN_CONSTANTS)) {
        request->fortran_header = types ? FORTRAN_TYPES : FORTRAN_CONSTANTS;
        request->names_fortran_header = true;
    }
}

/* Returns whether the argument is for the wrapper alone. */
static bool read_own_option(struct request *request, const char *word)
{
    const unsigned parts = query_parts(word);
    const bool mpi = strcmp(word, "--mpi") == 0;
    const bool races = strcmp(word, "--races") == 0;
    const bool all_static = strcmp(word, "-static") == 0 || strcmp(word, "--static") == 0 ||
                            strcmp(word, "-static-pie") == 0;
    const bool is_static = all_static || strcmp(word, "-static-libtessera") == 0;
    request->query |= parts;
    request->uses_mpi |= mpi;
    request->races |= races;
    request->wants_all_static |= all_static;
    request->is_static |= is_static;
    return parts || mpi || races || is_static;
}

static void read_arguments(struct request *request, char **argument)
{
    for (; *argument; argument++) {
        const char *word = *argument;
        if (read_own_option(request, word))
            continue;
        if (strncmp(word, "-l", 2) == 0) {
            const char *const name = word[2] || !argument[1] ? word + 2 : *++argument;
            /* Ours comes last anyway. Left in, the name might find the other library first. */
            if (!is_among(name, library_aliases) && strcmp(name, "tessera") != 0)
                add(&request->user, join("-l", name));
            request->has_input = true;
            continue;
        }
        add(&request->user, word);
        if (strncmp(word, "-x", 2) == 0)
            request->language = word[2] ? word + 2 : argument[1];
        if (strncmp(word, "-I", 2) == 0)
            note_include_folder(request, word[2] || !argument[1] ? word : argument[1]);
        if (is_among(word, take_value) && argument[1])
            add(&request->user, *++argument);
        else if (is_among(word, stop_before_link))
            request->no_link = true;
        else if (strncmp(word, "-Wl,", 4) == 0)
            request->has_input = true;
        else if (word[0] != '-' || word[1] == '\0')
            note_file(request, word);
    }
}

static const char *chosen_compiler(void)
{
    const char *const chosen = getenv(WRAPPER_VARIABLE);
    return chosen && chosen[strspn(chosen, " \t\r\n")] ? join(chosen, "") : NULL;
}

/* MPI's wrapper puts its folders after ours, so its own shmem.h is not found. */
static void add_compiler(struct words *command, const struct request *request)
{
    const char *const chosen = request->compiler;
    add_split(command, request->uses_mpi ? WRAPPER_MPI : chosen ? chosen : WRAPPER_COMPILER);
    if (request->uses_mpi && chosen) {
        const char *const language = strchr(WRAPPER_VARIABLE, '_');
        char name[32];
        (void)snprintf(name, sizeof name, "OMPI%s", language);
        setenv(name, chosen, 1);
        (void)snprintf(name, sizeof name, "MPICH%s", language);
        setenv(name, chosen, 1);
    }
}

static void add_compile_flags(struct words *command, const struct request *request,
                              const char *incdir)
{
    const char *const chosen = request->compiler;
    if (request->fortran_header) {
        char *const folder = join(incdir, request->fortran_header);
        add(command, join("-I", folder));
        free(folder);
    }
    add(command, join("-I", incdir));
    /* CMake gives a Fortran compiler a C file, and gcc would warn of each flag. */
    if ((!chosen || strstr(chosen, "gfortran")) && (request->has_fortran || !request->has_c))
        add_split(command, WRAPPER_FORTRAN_FLAGS);
}

/* The program exports our names to the components that it loads. The run path leads to those. */
static void add_archive(struct words *command, const struct request *request, const char *libdir)
{
    char *const archive = join(libdir, "/libtessera.a");
    const bool found = access(archive, R_OK) == 0;
    free(archive);
    if (!found)
        errx(1, "cannot link statically: this Tessera has its components as shared objects only. "
                "Configure it with --enable-static, or remove -static.");
    if (request->wants_all_static)
        warnx("-static links Tessera and its components in. The C library, PMIx and hwloc load "
              "plug-ins, and stay shared. -static-libtessera does the same silently.");
    add(command, "-l:libtessera.a");
    add_split(command, WRAPPER_STATIC_FLAGS);
}

static void add_link_flags(struct words *command, const struct request *request, const char *libdir)
{
    add(command, join("-L", libdir));
    if (strchr(libdir, ',')) { /* -Wl would split the path */
        add(command, "-Xlinker");
        add(command, join("-rpath=", libdir));
    } else {
        add(command, join("-Wl,-rpath,", libdir));
    }
    if (request->is_static)
        add_archive(command, request, libdir);
    else
        add(command, "-ltessera");
    add(command, "-lm");
}

/* These follow the user's, and so win. gcc and clang both hand -Wp options to the compiler proper,
 * so the driver never learns of the sanitizer, and does not link its library. gfortran does so only
 * when it preprocesses. Built-in copies, fortified ones and code that is made at link time would
 * have no hooks. */
static void add_race_flags(struct words *command, unsigned parts, const struct request *request)
{
    const struct words *const user = &request->user;
    for (size_t i = 0; i < user->count; i++)
        if (strncmp(user->word[i], "-fsanitize=", strlen("-fsanitize=")) == 0 &&
            (strstr(user->word[i], "thread") || strstr(user->word[i], "address")))
            errx(1, "--races cannot be combined with %s. Build once with each.", user->word[i]);
    if (parts & PART_COMPILE) {
        add_split(command, "-Wp,-fsanitize=thread -fno-lto -g");
        add_split(command, is_fortran_wrapper()
                               ? "-cpp"
                               : "-Wno-unknown-warning-option -Wno-tsan -U_FORTIFY_SOURCE "
                                 "-fno-builtin-memcpy -fno-builtin-memmove -fno-builtin-memset "
                                 "-fno-builtin-memcmp -fno-builtin-strcpy -fno-builtin-strncpy");
        /* Otherwise clang takes the elements of a local array for private, though the array's
         * address has been passed on. */
        if (strstr(request->compiler ? request->compiler : WRAPPER_COMPILER, "clang"))
            add(command, "-Wp,-mllvm,-capture-tracking-max-uses-to-explore=0");
    }
    if (parts & PART_LINK) {
        add(command, TSR_WRAP_OPTION);
        add(command, TSR_KEEP_OPTION);
        if (strcmp(WRAPPER_VARIABLE, "OSHMEM_CXX") == 0)
            add(command, TSR_KEEP_CXX_OPTION);
        add(command, "-ltessera_races");
        add(command, "-ldl");
    }
}

static void build_command(struct words *command, unsigned parts, const struct request *request)
{
    const struct words *const user = &request->user;
    if (parts & PART_VERSION) {
        add(command, PACKAGE_NAME);
        add(command, PACKAGE_VERSION);
    }
    if (parts & PART_COMPILER)
        add_compiler(command, request);
    if (parts & (PART_COMPILE | PART_INCDIR)) {
        char *const incdir = installed("/" WRAPPER_INCDIR);
        if (parts & PART_COMPILE) {
            add_compile_flags(command, request, incdir);
            free(incdir);
        } else {
            add(command, incdir);
        }
    }
    if (parts & (PART_COMPILE | PART_LINK))
        add(command, "-pthread");
    for (size_t i = 0; (parts & PART_USER) && i < user->count; i++)
        add(command, user->word[i]);
    if (request->races)
        add_race_flags(command, parts, request);
    if (parts & (PART_LINK | PART_LIBDIR)) {
        char *const libdir = installed("/" WRAPPER_LIBDIR);
        if (parts & PART_LINK) {
            add_link_flags(command, request, libdir);
            free(libdir);
        } else {
            add(command, libdir);
        }
    }
    if (parts & PART_LIBS) {
        add(command, "tessera");
        add(command, "m");
    }
}

static void choose_fortran_header(struct request *request)
{
    static struct words trial;
    char *const incdir = installed("/" WRAPPER_INCDIR);
    build_command(&trial, PART_COMMAND & ~(unsigned)PART_LINK, request);
    if (block_data_needs_types(&trial, incdir))
        request->fortran_header = FORTRAN_TYPES;
    free(incdir);
}

/* A header of ours that said "use --mpi" would fool __has_include, and passing the compiler's
 * messages through a pipe would lose their colour. So after a failure, the compiler is asked again.
 */
static void advise(const struct words *command, const struct request *request)
{
    char *const messages = compiler_ask(command, "");
    char *const incdir = installed("/" WRAPPER_INCDIR);
    if (!request->uses_mpi && compiler_lacks_mpi(messages))
        warnx("this program uses MPI. Add --mpi, which builds it with the " WRAPPER_MPI
              " in PATH.");
    block_data_advise(messages, incdir);
    free(incdir);
    free(messages);
}

int main(int argc, char **argv)
{
    static struct request request;
    static struct words command;
    /* A build that sets both CC and our variable to the wrapper would otherwise never end. */
    request.compiler = chosen_compiler();
    unsetenv(WRAPPER_VARIABLE);
    read_arguments(&request, argv + (argc > 0));
    if (request.fortran_header && !request.names_fortran_header)
        choose_fortran_header(&request);

    unsigned parts = request.query ? request.query : PART_COMMAND;
    /* With nothing to link, as in `oshcc -v`, a library would make the compiler run the linker.
     * A query with no other argument stands for any later command, so it shows everything. */
    const bool stands_for_any = request.query && request.user.count == 0;
    if (parts == PART_COMMAND && (request.no_link || (!request.has_input && !stands_for_any)))
        parts &= ~(unsigned)PART_LINK;
    build_command(&command, parts, &request);

    if (request.query) {
        print_words(&command);
        return fflush(stdout) != 0;
    }

    const int status = compiler_run(
        &command, request.uses_mpi ? "--mpi needs an MPI library's commands in PATH."
                                   : "Install it, or name another in " WRAPPER_VARIABLE ".");
    if (status == 1 && request.has_source)
        advise(&command, &request);
    return status;
}
