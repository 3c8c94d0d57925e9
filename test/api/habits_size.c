/* Takes a block of BYTES and uses both its ends. With a second argument, that many bytes must be
 * refused. Usage: habits_size BYTES [TOO_MANY] */
#include "cases.h"

int main(int argc, char **argv)
{
    CHECK(argc > 1);
    const size_t bytes = strtoull(argv[1], NULL, 10);
    shmem_init();
    find_place();
    CHECK(argc < 3 || !shmem_malloc(strtoull(argv[2], NULL, 10)));
    char *const block = shmem_malloc(bytes);
    CHECK(block);
    shmem_char_p(block, (char)me, right);
    shmem_char_p(block + bytes - 1, (char)me, right);
    shmem_barrier_all();
    CHECK(block[0] == (char)left && block[bytes - 1] == (char)left);
    shmem_free(block);
    shmem_finalize();
    return 0;
}
