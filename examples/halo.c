/* Heat spreads along a ring of cells. Each step sends the edge cells to the neighbours while it
 * updates the inner ones, and the test for convergence runs behind the next step's work. */
#include <shmemx.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    CELLS = 64, /* on each PE */
    STEPS_MAX = 1000
};

static const double TOLERANCE = 0.05;

/* Steps use the two rows in turn. Cells 0 and CELLS + 1 are copies of the neighbours' edges. */
static double rows[2][CELLS + 2];
static long steps_from_left, steps_from_right;
static double own_change, largest_change;
static int wrong, any_wrong;

static double initial(int cell)
{
    return cell * 37 % 101;
}

/* Updates cells first to last, and returns the larger of `change` and their changes. */
static double relax(double *next, const double *now, int first, int last, double change)
{
    for (int i = first; i <= last; i++) {
        next[i] = (now[i - 1] + 2 * now[i] + now[i + 1]) / 4;
        const double moved = next[i] > now[i] ? next[i] - now[i] : now[i] - next[i];
        change = moved > change ? moved : change;
    }
    return change;
}

/* Returns the number of steps: one more than convergence needs, as its news comes a step late. */
static int solve(int left, int right)
{
    shmemx_request_handle_t reduction = NULL, to_left, to_right;
    for (int step = 0;; step++) {
        double *const now = rows[step % 2], *const next = rows[1 - step % 2];
        shmemx_double_put_nb(&now[CELLS + 1], &now[1], 1, left, &to_left);
        shmemx_double_put_nb(&now[0], &now[CELLS], 1, right, &to_right);
        double change = relax(next, now, 2, CELLS - 1, 0);

        shmemx_wait_req(to_left);
        shmem_long_atomic_inc(&steps_from_right, left);
        shmemx_wait_req(to_right);
        shmem_long_atomic_inc(&steps_from_left, right);
        shmem_long_wait_until(&steps_from_left, SHMEM_CMP_GT, step);
        shmem_long_wait_until(&steps_from_right, SHMEM_CMP_GT, step);
        change = relax(next, now, 1, 1, change);
        change = relax(next, now, CELLS, CELLS, change);

        if (step > 0) {
            shmemx_wait_req(reduction);
            if (largest_change < TOLERANCE || step + 1 == STEPS_MAX)
                return step + 1;
        }
        own_change = change;
        shmemx_double_max_reduce_nb(SHMEM_TEAM_WORLD, &largest_change, &own_change, 1, &reduction);
    }
}

/* Solves the whole ring alone. The arithmetic is the same, so the results must be equal. */
static int agrees_with_serial(int steps, int me, int npes)
{
    const int cells = CELLS * npes;
    double *const memory = calloc(2 * ((size_t)cells + 2), sizeof *memory);
    if (!memory)
        return 0;
    double *const ring[2] = {memory, memory + cells + 2};
    for (int i = 0; i < cells; i++)
        ring[0][i + 1] = initial(i);
    int step = 0;
    for (int end = STEPS_MAX; step < end; step++) {
        double *const now = ring[step % 2];
        now[0] = now[cells];
        now[cells + 1] = now[1];
        if (relax(ring[1 - step % 2], now, 1, cells, 0) < TOLERANCE && step + 2 < end)
            end = step + 2;
    }
    int same = step == steps;
    for (int i = 1; i <= CELLS; i++)
        same &= rows[steps % 2][i] == ring[step % 2][me * CELLS + i];
    free(memory);
    return same;
}

int main(void)
{
    shmem_init();
    const int me = shmem_my_pe();
    const int npes = shmem_n_pes();
    for (int i = 0; i < CELLS; i++)
        rows[0][i + 1] = initial(me * CELLS + i);

    const int steps = solve((me + npes - 1) % npes, (me + 1) % npes);

    wrong = !agrees_with_serial(steps, me, npes);
    shmem_int_max_reduce(SHMEM_TEAM_WORLD, &any_wrong, &wrong, 1);
    if (me == 0)
        printf("%d cells settled in %d steps: %s\n", CELLS * npes, steps,
               any_wrong ? "WRONG" : "verified");
    shmem_finalize();
    return any_wrong;
}
