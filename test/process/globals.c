/* Usage: globals [fork] [LIBRARY...]
 * Uses the executable's variables, or those of each library, from another PE. It prints whether
 * they were shared. With `fork`, the PE is a child of the process that was started. */
#include "memory.h"

#include <dlfcn.h>

static long own = 21;

static void use(long *variable, long initial)
{
    CHECK_EQ(shmem_long_g(variable, right), initial);
    pass_round(variable);
    shmem_long_atomic_add(variable, me + 1, 0);
    shmem_barrier_all();
    const pid_t child = fork();
    if (child == 0)
        _exit((*(volatile long *)variable)++ != (me ? 0 : triangle(npes)));
    CHECK_EQ(status_of(child), 0);
    CHECK_EQ(shmem_long_g(variable, 0), triangle(npes));
    if (me == 0)
        printf("%s ", shmem_ptr(variable, right) ? "shared" : "private");
}

int main(int argc, char **argv)
{
    const bool forks = argc > 1 && strcmp(argv[1], "fork") == 0;
    const pid_t child = forks ? fork() : 0;
    if (child != 0)
        return status_of(child) != 0 || own != 21;
    void *libraries[16];
    int count = 0;
    for (int i = 1 + forks; i < argc; i++)
        CHECK(libraries[count++] = dlopen(argv[i], RTLD_NOW));
    shmem_init();
    find_place();
    if (count == 0)
        use(&own, 21);
    for (int i = 0; i < count; i++) {
        long *(*const variable)(int) = (long *(*)(int))dlsym(libraries[i], "library_variable");
        const long *(*const constant)(void) =
            (const long *(*)(void))dlsym(libraries[i], "library_constant");
        dlclose(libraries[i]);
        use(variable(0), 21);
        use(variable(1), 0);
        CHECK(i > 0 || shmem_long_g(constant(), right) == 22);
    }
    if (me == 0)
        printf("done\n");
    shmem_finalize();
    return 0;
}
