/* Prints how many threads make huge pages, once the heap is large enough for one. */
#include "check.h"

#include <glob.h>
#include <shmem.h>
#include <string.h>

int main(void)
{
    shmem_init();
    CHECK(shmem_malloc(16 << 20));
    glob_t threads;
    CHECK(glob("/proc/self/task/*/comm", 0, NULL, &threads) == 0);
    int count = 0;
    for (size_t i = 0; i < threads.gl_pathc; i++) {
        char name[32];
        FILE *const file = fopen(threads.gl_pathv[i], "r");
        CHECK(file && fgets(name, sizeof name, file));
        count += strcmp(name, "tessera-pages\n") == 0;
        fclose(file);
    }
    globfree(&threads);
    printf("%d\n", count);
    shmem_finalize();
    return 0;
}
