/* Shows which allocator serves, by the distance between two blocks of 130 bytes: 192 for tlsf and
 * 256 for buddy. Each argument starts the library once more, with that selection. */
#include <shmem.h>

#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    for (int i = 0; i < argc; i++) {
        if (i > 0)
            setenv("TESSERA_MCA_memheap", argv[i], 1);
        shmem_init();
        char *const first = shmem_malloc(130);
        char *const second = shmem_malloc(130);
        if (shmem_my_pe() == 0)
            printf("distance %td\n", second - first);
        shmem_finalize();
    }
    return 0;
}
