/* Tools define OpenSHMEM's names too, so a library is known by its file's name, or by a profiling
 * name that no tool has a reason to take. */
#include "oshmem/core/diagnosis/other_library.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>
#include <tessera/base.h>

/* The file that holds the address, or NULL if that is this library. */
static const char *other_file(const void *address)
{
    Dl_info own;
    Dl_info other;
    const bool found = address && dladdr(address, &other) && dladdr((void *)other_file, &own);
    return found && other.dli_fbase != own.dli_fbase ? other.dli_fname : NULL;
}

static void refuse_unless_own(const void *address)
{
    const char *const file = other_file(address);
    if (file)
        tsr_fatal(NULL,
                  "two OpenSHMEM libraries are in this process: Tessera and %s.\n"
                  "Link the program and its libraries again, all with Tessera's oshcc.",
                  file);
}

static int find_by_name(struct dl_phdr_info *object, size_t size, void *found)
{
    static const char *const names[] = {"liboshmem.so", "libsma.so", "libopenshmem.so",
                                        "libshmem.so", "liboshmpi.so"};
    (void)size;
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (strncmp(basename(object->dlpi_name), names[i], strlen(names[i])) == 0)
            *(const void **)found = object->dlpi_phdr;
    return 0;
}

void tsr_refuse_other_library(void)
{
    static const char mark[] = "pshmem_info_get_version";
    const char *const twin = other_file(dlsym(RTLD_DEFAULT, "tsr_job"));
    if (twin)
        tsr_fatal(NULL,
                  "%s has a statically linked Tessera, and the profiler or another library has "
                  "loaded the shared one.\nLink it again without -static.",
                  twin);
    const void *named = NULL;
    dl_iterate_phdr(find_by_name, (void *)&named);
    refuse_unless_own(named);
    refuse_unless_own(dlsym(RTLD_DEFAULT, mark));
    refuse_unless_own(dlsym(RTLD_NEXT, mark));
    dlerror(); /* the program may look for an error of its own */
}
