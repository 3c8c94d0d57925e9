/* scoll/sm's barrier (barrier.h, tree.c), as a sum over four turns, so that each slot is reused.
 * Nobody leaves before all have arrived, and nobody reads a payload of another turn.
 *
 * TREE chooses two heads, of which the first has a child and relays the result to it. With LAST,
 * the heads have a child each, whoever arrives last merges, and all read the heads.
 * Faults: ONE_SLOT, SKIP_CHILD and RAISE_EARLY (TREE), RESET_LATE (LAST). */
#ifdef LAST
#define N 4
#else
#define N 3
#endif
#if defined(TREE) || defined(LAST)
#define IS_HEAD(m) (m % 2 == 0)
#else
#define IS_HEAD(m) true
#endif
#define HEAD (me - me % 2)

#ifdef ONE_SLOT
#define UP(m) up[2 * (m)]
#else
#define UP(m) up[2 * (m) + turn % 2]
#endif

typedef slot { byte flag; byte payload }
slot up[2 * N];
slot down;
byte arrived[N];
byte begun[N]; /* for the assertions only */

inline merge_heads()
{
    for (m : 0 .. N - 1) {
        if
        :: IS_HEAD(m) -> UP(m).flag >= turn; sum = sum + UP(m).payload
        :: else
        fi
    }
}

active [N] proctype member()
{
    byte me = _pid, turn, m, sum;
    for (turn : 1 .. 4) {
        atomic { begun[me] = turn; UP(me).payload = turn }
#if defined(LAST)
        atomic { arrived[HEAD]++; m = arrived[HEAD] }
        if
        :: m == 2 ->
#ifndef RESET_LATE
            arrived[HEAD] = 0;
#endif
            UP(HEAD).payload = UP(HEAD).payload + UP(HEAD + 1).payload;
            UP(HEAD).flag = turn;
#ifdef RESET_LATE
            arrived[HEAD] = 0
#endif
        :: else
        fi;
        merge_heads();
#elif defined(TREE)
        if
        :: me == 0 ->
#ifndef SKIP_CHILD
            UP(1).flag >= turn;
#endif
            UP(0).payload = UP(0).payload + UP(1).payload;
            UP(0).flag = turn;
            merge_heads();
#ifdef RAISE_EARLY
            down.flag = turn;
#endif
            down.payload = sum;
            down.flag = turn
        :: me == 1 -> UP(1).flag = turn; down.flag >= turn; sum = down.payload
        :: me == 2 -> UP(2).flag = turn; merge_heads()
        fi;
#else
        UP(me).flag = turn;
        merge_heads();
#endif
        atomic {
            assert(sum == N * turn);
            for (m : 0 .. N - 1) { assert(begun[m] >= turn) }
            m = 0;
            sum = 0
        }
    }
}
