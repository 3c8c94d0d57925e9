/* A lane of the active messages between two PEs (oshmem/ext/am/ring.h and its callers). Two threads
 * send numbered messages, each by the ring or by the transport. The reader opens the ring after a
 * message by transport, and closes it at any moment. It looks at a ring only while it watches it,
 * yet every message runs, and after all those whose sending had ended when its own began.
 *
 * Faults: NO_MARK, NO_POSITION, CLOSE_UNDER_WRITER, NO_LAST_LOOK. */
#define EACH 2
#define SLOTS 2

mtype = { CLOSED, OPEN, ENTERED };
mtype gate = OPEN;

/* A message is a bit, and carries the set of those that it must follow. */
byte stamp[SLOTS], after[SLOTS], slot_bit[SLOTS], slot_follows[SLOTS];
byte written, marked, issued, read, ran, sent, handled;
bool watched = true;
chan transport = [4 * EACH] of { byte, byte }; /* bit and set; or 0 and a mark's count */

active [2] proctype writer()
{
    byte i, me, follows, at;
    for (i : 0 .. EACH - 1) {
        atomic { me = 1 << (_pid * EACH + i); follows = sent }
        if
        :: atomic { gate == OPEN && written - read < SLOTS -> gate = ENTERED }
            d_step {
                at = written % SLOTS;
                slot_bit[at] = me;
                slot_follows[at] = follows;
#ifndef NO_POSITION
                after[at] = issued
#endif
            }
            written++;
            stamp[at] = written;
            gate = OPEN
        :: true ->
#ifndef NO_MARK
            if
            :: atomic { marked != written -> issued++; marked = written; transport ! 0, marked }
            :: marked == written
            fi;
#endif
            atomic { issued++; transport ! me, follows }
        fi;
        sent = sent | me
    }
}

inline call(which, earlier)
{
    assert((handled & earlier) == earlier);
    handled = handled | which
}

#define MAIL (stamp[read % SLOTS] == read + 1)

active proctype reader()
{
    byte which, other;
    bool closed;
    do
    :: atomic { watched && MAIL && after[read % SLOTS] <= ran ->
            call(slot_bit[read % SLOTS], slot_follows[read % SLOTS]);
            read++ }
    :: atomic { transport ? [0, _] -> transport ? <which, other> }
        if
        :: other <= read -> transport ? _, _; ran++
        :: else
        fi
    :: atomic { nempty(transport) && !(transport ? [0, _]) ->
            transport ? which, other;
            call(which, other);
            ran++ }
        if
        :: atomic { watched = true; gate = (gate == CLOSED -> OPEN : gate) }
        :: true
        fi
    :: atomic { watched ->
#ifdef CLOSE_UNDER_WRITER
            gate = CLOSED;
#endif
            gate = (gate == OPEN -> CLOSED : gate);
            closed = gate == CLOSED }
#ifdef NO_LAST_LOOK
        watched = !closed
#else
        watched = !closed || MAIL
#endif
    :: atomic { sent == (1 << 2 * EACH) - 1 && !watched && empty(transport) ->
            assert(handled == sent) }
        break
    od
}
