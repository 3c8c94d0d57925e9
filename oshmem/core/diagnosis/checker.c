/* Preloading from inside the library works under any launcher, finds the checker wherever this host
 * has the library, and leaves alone the shells and tools in between. */
#include "oshmem/core/diagnosis/checker.h"

#include "mca/spml/base/base.h"
#include "oshmem/core/state/parameters.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <tessera/base.h>
#include <unistd.h>

#define SAVED "TSR_PRELOAD_BEFORE_CHECK"

static const char *parameter(void)
{
    return tsr_settings.check ? "oshmem_check" : "oshmem_hostile";
}

/* The program's children are not PEs. */
static void restore_environment(const char *saved)
{
    if (*saved)
        setenv("LD_PRELOAD", saved, 1);
    else
        unsetenv("LD_PRELOAD");
    unsetenv(SAVED);
}

/* gcc's AddressSanitizer insists on being the first library. */
static const char *sanitizer(void)
{
    Dl_info info;
    void *const symbol = dlsym(RTLD_DEFAULT, "__asan_init");
    return symbol && dladdr(symbol, &info) && strstr(info.dli_fname, "libasan") ? info.dli_fname
                                                                                : "";
}

static _Noreturn void start_again(char **argv, const char *tools)
{
    const char *const given = getenv("LD_PRELOAD");
    const char *const own = given ? given : "";
    char *list;
    char program[PATH_MAX];
    if (asprintf(&list, "%s:%s%s", sanitizer(), own, tools) >= 0 && setenv(SAVED, own, 1) == 0 &&
        setenv("LD_PRELOAD", list, 1) == 0 && realpath("/proc/self/exe", program))
        execv(program, argv);
    tsr_fatal(parameter(), "cannot start the program again with %s: %s.", tools + 1,
              strerror(errno));
}

/* dlopen could tell too, but would run the C library's constructor before its turn. */
static int is_file(struct dl_phdr_info *object, size_t size, void *path)
{
    (void)size;
    struct stat loaded;
    struct stat wanted;
    return stat(object->dlpi_name, &loaded) == 0 && stat(path, &wanted) == 0 &&
           loaded.st_dev == wanted.st_dev && loaded.st_ino == wanted.st_ino;
}

/* Adds a tool to the list, and returns whether it is loaded already. */
static bool add_tool(char list[2 * PATH_MAX], const char *file)
{
    Dl_info library;
    char path[PATH_MAX];
    dladdr((void *)tsr_check_preload, &library);
    const char *const slash = strrchr(library.dli_fname, '/');
    snprintf(path, sizeof path, "%.*s%s", slash ? (int)(slash + 1 - library.dli_fname) : 0,
             library.dli_fname, file);
    if (dl_iterate_phdr(is_file, path))
        return true;
    if (getenv(SAVED) || access(path, R_OK) != 0)
        tsr_fatal(parameter(), "cannot preload %s.\nInstall Tessera again.", path);
    /* LD_PRELOAD has no way to quote its separators. */
    if (strpbrk(path, " :"))
        snprintf(path, sizeof path, "/proc/self/fd/%d", open(path, O_RDONLY));
    snprintf(list + strlen(list), PATH_MAX, ":%.*s", PATH_MAX - 2, path);
    return false;
}

void tsr_check_preload(char **argv)
{
    if (getenv("TESSERA_PROFILE_DIR"))
        tsr_fatal(parameter(),
                  "--%s cannot be combined with --profile, whose times it would "
                  "distort.\nRun the job once with each.",
                  parameter() + strlen("oshmem_"));
    /* The checker sees an operation when it is called, so it comes first. */
    char tools[2 * PATH_MAX] = "";
    bool loaded = !tsr_settings.check || add_tool(tools, "libtessera_check.so");
    loaded &= !tsr_settings.hostile || add_tool(tools, "libtessera_hostile.so");
    const char *const saved = getenv(SAVED);
    if (loaded) {
        if (saved)
            restore_environment(saved);
    } else if (!dlsym(dlopen(NULL, RTLD_LAZY), "tsr_job")) {
        /* The program is already under way, and its lookups would pass the tools by. */
        tsr_note(parameter(), "this program is not checked: it loads the library with dlopen.");
    } else {
        start_again(argv, tools);
    }
}

tsr_check_options_t tsr_check_options(void)
{
    return (tsr_check_options_t){tsr_settings.check_races, tsr_settings.check_suppress,
                                 tsr_settings.hostile};
}

void tsr_check_serve(void)
{
    tsr_spml_serve();
}
