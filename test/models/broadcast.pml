/* scoll/sm's staged broadcast (broadcast.c) with rings of two slots, and any root for each piece.
 * Every member gets every piece, and none is stuck.
 *
 * CELLS puts member 0 in one cell and the others in a second.
 * Faults: NO_ACKNOWLEDGEMENT, and FULL_INBOX (CELLS). */
#define N 3
#define SLOTS 2
#define PIECES 5

#ifdef CELLS
#define LEADER(m) (m == 0 -> 0 : 1)
#else
#define LEADER(m) 0
#endif
#define NEIGHBOUR(m) (m != me && LEADER(m) == LEADER(me))
#define NEAR (LEADER(root[piece]) == LEADER(me))
#define INBOX(m) inbox[m * SLOTS + piece % SLOTS]
#define RING(m) ring[m * SLOTS + piece % SLOTS]

typedef slot { byte flag; byte payload }
slot ring[N * SLOTS];
slot inbox[2 * SLOTS];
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
        :: root[piece] == me ->
#ifdef CELLS
            from = 1 - LEADER(me);
#ifndef FULL_INBOX
            taken[from] + SLOTS >= piece;
#endif
            INBOX(from).payload = piece;
            INBOX(from).flag = piece;
#endif
            offer(piece)
        :: root[piece] != me && !NEAR && LEADER(me) == me ->
            INBOX(me).flag >= piece;
            offer(INBOX(me).payload);
            assert(INBOX(me).payload == piece)
        :: else ->
            from = (NEAR -> root[piece] : LEADER(me));
            RING(from).flag >= piece;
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
