/* scoll/sm's barrier (barrier.h, tree.c), as a sum over four turns, so that each slot is reused.
 * Nobody leaves before all have arrived, and nobody reads a payload of another turn.
 *
 * TREE chooses the tree. Faults: ONE_SLOT, SKIP_CHILD, RAISE_EARLY. */
#ifdef TREE
#define N 4
#define PARENT(m) ((m - 1) / 2)
#define IS_CHILD(m) (m > 0 && PARENT(m) == me)
#else
#define N 3
#define IS_CHILD(m) (m != me)
#endif

#ifdef ONE_SLOT
#define UP(m) up[2 * m]
#else
#define UP(m) up[2 * m + turn % 2]
#endif

typedef slot { byte flag; byte payload }
slot up[2 * N];
slot down[N];
byte begun[N]; /* for the assertions only */

#ifdef TREE
#define RESULT (me == 0 -> UP(me).payload : down[PARENT(me)].payload)
#endif

active [N] proctype member()
{
    byte me = _pid, turn, m;
    for (turn : 1 .. 4) {
        atomic { begun[me] = turn; UP(me).payload = turn }
#ifndef TREE
        UP(me).flag = turn;
#endif
        for (m : 0 .. N - 1) {
            if
#ifdef SKIP_CHILD
            :: m == N - 1
#endif
            :: IS_CHILD(m) ->
                UP(m).flag >= turn;
#ifdef TREE
                UP(me).payload = UP(me).payload + UP(m).payload
#endif
            :: else
            fi
        }
#ifdef TREE
        if
        :: me > 0 -> UP(me).flag = turn; down[PARENT(me)].flag >= turn
        :: else
        fi;
        if
        :: 2 * me + 1 < N ->
#ifdef RAISE_EARLY
            down[me].flag = turn;
#endif
            down[me].payload = RESULT;
            down[me].flag = turn
        :: else
        fi;
        assert(RESULT == N * turn);
#else
        for (m : 0 .. N - 1) { assert(UP(m).payload == turn) }
#endif
        atomic { for (m : 0 .. N - 1) { assert(begun[m] >= turn) }; m = 0 }
    }
}
