/* A collect of parts that differ in length: PE p gives its number p times, so PE 0 gives nothing,
 * and every PE receives 1 2 2 3 3 3 ... */
#include <shmem.h>
#include <stdio.h>

int main(void)
{
    shmem_init();
    const int me = shmem_my_pe();
    const int npes = shmem_n_pes();

    /* Every PE asks the symmetric heap for the same size, so each has room for the longest part. */
    int *const part = shmem_calloc((size_t)npes, sizeof *part);
    int *const all = shmem_calloc((size_t)npes * (size_t)npes, sizeof *all);
    if (!part || !all) {
        fprintf(stderr, "collect: out of symmetric memory\n");
        return 1;
    }
    for (int i = 0; i < me; i++)
        part[i] = me;

    shmem_int_collect(SHMEM_TEAM_WORLD, all, part, (size_t)me);

    int count = 0;
    int wrong = 0;
    for (int pe = 0; pe < npes; pe++)
        for (int i = 0; i < pe; i++)
            wrong |= all[count++] != pe;
    if (me == 0 || wrong)
        printf("PE %d collected %d numbers: %s\n", me, count, wrong ? "WRONG" : "verified");

    shmem_free(all);
    shmem_free(part);
    shmem_finalize();
    return wrong;
}
