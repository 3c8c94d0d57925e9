/* shmem_ptr turns another PE's global into a plain pointer, when that PE is on the same node. */
#include <shmem.h>
#include <stdio.h>

static int mailbox = -1;

int main(void)
{
    shmem_init();
    const int me = shmem_my_pe();
    const int npes = shmem_n_pes();
    const int next = (me + 1) % npes;

    int *const theirs = shmem_ptr(&mailbox, next);
    if (theirs)
        *theirs = me;
    else /* Loads and stores do not reach that PE. */
        shmem_int_p(&mailbox, me, next);
    shmem_barrier_all();

    const int wrong = mailbox != (me + npes - 1) % npes;
    printf("PE %d wrote to PE %d %s, and heard from PE %d: %s\n", me, next,
           theirs ? "through a pointer" : "with a put", mailbox, wrong ? "WRONG" : "verified");
    shmem_finalize();
    return wrong;
}
