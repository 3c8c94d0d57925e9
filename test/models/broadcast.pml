/* scoll/sm's staged broadcast (broadcast.c) with rings of two slots, and any root for each piece.
 * Every member gets every piece, and none is stuck.
 *
 * TREE chooses the tree, here the chain 0 - 1 - 2. Fault: NO_ACKNOWLEDGEMENT. */
#define N 3
#define SLOTS 2
#define PIECES 5

#ifdef TREE
#define NEIGHBOUR(m) (m + 1 == me || m == me + 1)
#define UPSTREAM (root[piece] < me -> me - 1 : me + 1)
#define RELAYS (me == 1)
#else
#define NEIGHBOUR(m) (m != me)
#define UPSTREAM root[piece]
#define RELAYS false
#endif
#define RING(m) ring[m * SLOTS + piece % SLOTS]

typedef slot { byte flag; byte payload }
slot ring[N * SLOTS];
byte taken[N];
byte root[PIECES + 1];

inline offer(data)
{
#ifndef NO_ACKNOWLEDGEMENT
    if
    :: written[piece % SLOTS] > all_taken ->
        all_taken = 255;
        for (m : 0 .. N - 1) {
            if
            :: NEIGHBOUR(m) ->
                atomic {
                    taken[m] >= written[piece % SLOTS];
                    all_taken = (taken[m] < all_taken -> taken[m] : all_taken)
                }
            :: else
            fi
        }
    :: else
    fi;
#endif
    written[piece % SLOTS] = piece;
    RING(me).payload = data;
    RING(me).flag = piece
}

proctype member(byte me)
{
    byte piece, from, m, all_taken, written[SLOTS];
    for (piece : 1 .. PIECES) {
        if
        :: root[piece] == me -> offer(piece)
        :: else ->
            from = UPSTREAM;
            RING(from).flag >= piece;
            if
            :: RELAYS -> offer(RING(from).payload)
            :: else
            fi;
            assert(RING(from).payload == piece)
        fi;
        taken[me] = piece
    }
}

init
{
    byte i;
    atomic {
        for (i : 1 .. PIECES) { if :: root[i] = 0 :: root[i] = 1 :: root[i] = 2 fi }
        for (i : 0 .. N - 1) { run member(i) }
    }
}
