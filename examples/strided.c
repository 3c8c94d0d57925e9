/* Each PE transposes its matrix into the next PE's: a strided put turns a row into a column. */
#include <shmem.h>
#include <stdio.h>

enum {
    ROWS = 4,
    COLUMNS = 6
};

static int transposed[COLUMNS][ROWS];

static int element(int pe, int row, int column)
{
    return 100 * pe + 10 * row + column;
}

int main(void)
{
    shmem_init();
    const int me = shmem_my_pe();
    const int npes = shmem_n_pes();

    int matrix[ROWS][COLUMNS]; /* Only the remote side of a put has to be symmetric. */
    for (int row = 0; row < ROWS; row++) {
        for (int column = 0; column < COLUMNS; column++)
            matrix[row][column] = element(me, row, column);
        /* Strides count elements: ROWS apart at the target, 1 apart here. */
        shmem_int_iput(&transposed[0][row], matrix[row], ROWS, 1, COLUMNS, (me + 1) % npes);
    }
    shmem_barrier_all();

    const int previous = (me + npes - 1) % npes;
    int wrong = 0;
    for (int row = 0; row < ROWS; row++)
        for (int column = 0; column < COLUMNS; column++)
            wrong |= transposed[column][row] != element(previous, row, column);

    printf("PE %d holds the transpose of PE %d's matrix: %s\n", me, previous,
           wrong ? "WRONG" : "verified");
    shmem_finalize();
    return wrong;
}
