/* Preloaded into Python, after the tools. Lookups in the library's own handle would pass them by,
 * so whoever opens it gets the whole program's handle. */
#include <dlfcn.h>
#include <string.h>
#include <tessera/base.h>

TSR_EXPORT void *dlopen(const char *file, int mode)
{
    static const char ours[] = "libtessera.so";
    __typeof__(&dlopen) const next = (__typeof__(&dlopen))dlsym(RTLD_NEXT, "dlopen");
    return next(file && strncmp(basename(file), ours, sizeof ours - 1) == 0 ? NULL : file, mode);
}
