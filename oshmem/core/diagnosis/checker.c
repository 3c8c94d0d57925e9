/* Preloading from inside the library works under any launcher, finds the checker wherever this host
 * has the library, and leaves alone the shells and tools in between. */
#include "oshmem/core/diagnosis/checker.h"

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

#define PARAMETER "oshmem_check"
#define SAVED "TSR_PRELOAD_BEFORE_CHECK"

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

static _Noreturn void start_again(char **argv, char path[PATH_MAX])
{
    /* LD_PRELOAD has no way to quote its separators. */
    if (strpbrk(path, " :"))
        snprintf(path, PATH_MAX, "/proc/self/fd/%d", open(path, O_RDONLY));
    const char *const given = getenv("LD_PRELOAD");
    const char *const own = given ? given : "";
    char *list;
    char program[PATH_MAX];
    if (asprintf(&list, "%s:%s:%s", sanitizer(), own, path) >= 0 && setenv(SAVED, own, 1) == 0 &&
        setenv("LD_PRELOAD", list, 1) == 0 && realpath("/proc/self/exe", program))
        execv(program, argv);
    tsr_fatal(PARAMETER, "cannot start the program again with the checker: %s.", strerror(errno));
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

void tsr_check_preload(char **argv)
{
    if (getenv("TESSERA_PROFILE_DIR"))
        tsr_fatal(PARAMETER, "--check cannot be combined with --profile, whose times it would "
                             "distort.\nRun the job once with each.");
    Dl_info library;
    char path[PATH_MAX];
    dladdr((void *)tsr_check_preload, &library);
    const char *const slash = strrchr(library.dli_fname, '/');
    snprintf(path, sizeof path, "%.*slibtessera_check.so",
             slash ? (int)(slash + 1 - library.dli_fname) : 0, library.dli_fname);

    const char *const saved = getenv(SAVED);
    if (dl_iterate_phdr(is_file, path)) {
        if (saved)
            restore_environment(saved);
    } else if (!dlsym(dlopen(NULL, RTLD_LAZY), "tsr_job")) {
        /* The program is already under way, and its lookups would pass the checker by. */
        tsr_note(PARAMETER, "this program is not checked: it loads the library with dlopen.");
    } else if (saved || access(path, R_OK) != 0) {
        tsr_fatal(PARAMETER, "cannot preload %s.\nInstall Tessera again, or run without --check.",
                  path);
    } else {
        start_again(argv, path);
    }
}
