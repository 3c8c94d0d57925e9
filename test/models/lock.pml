/* The locks of oshmem/core/sync/lock.c. Three threads on PES PEs each set or test the lock twice.
 * One holds it at a time, in the order of joining; none is stuck or meets one of the library's
 * complaints; and all words end as 0.
 *
 * TICKETS chooses tickets, which here wrap at 4. In the queue, a posted notice may be late.
 * Faults: SPLIT_JOIN, NO_CLAIM, and FORGET_SUCCESSOR (queue) or UNFAIR and NO_RESET (tickets). */
#ifndef PES
#define PES 3
#endif
#define THREADS 3
#define QUEUED 128
#define GRANTED 64
#define NEXT 63
#define ONE_WAITING 4

byte tail;
byte node[PES];
byte posted[PES];
byte entered; /* for UNFAIR only */
byte holders, joined, served, finished; /* for the assertions only */

#define pe (_pid % PES)
#define self (pe + 1)
#ifdef TICKETS
#define JOINED(old) old + ONE_WAITING
#else
#define JOINED(old) self
#endif

inline claim_node()
{
#ifndef NO_CLAIM
    node[pe] == 0;
#endif
    node[pe] = QUEUED
}

inline join()
{
    tail = JOINED(seen);
    place = joined;
    joined++
}

inline set_lock()
{
    atomic { claim_node() }
#ifdef SPLIT_JOIN
    seen = tail;
    atomic { join() }
#else
    atomic { seen = tail; join() }
#endif
#ifdef TICKETS
    assert(seen / ONE_WAITING < PES && (seen >= ONE_WAITING || seen == 0));
#ifdef UNFAIR
    atomic { entered == served -> entered++ }
#else
    seen < ONE_WAITING || tail % ONE_WAITING == (seen + seen / ONE_WAITING) % ONE_WAITING
#endif
#else
    assert(seen != self);
    if
    :: seen -> posted[seen - 1] = posted[seen - 1] | self; node[pe] & GRANTED
    :: else
    fi
#endif
}

inline clear_lock()
{
    assert(node[pe] & QUEUED);
#ifdef TICKETS
    /* The loop around the compare-and-swap acts once, on the value that it last saw. */
    if
    :: atomic {
        tail >= 2 * ONE_WAITING ->
        tail = (tail / ONE_WAITING - 1) * ONE_WAITING + (tail + 1) % ONE_WAITING
    }
#ifdef NO_RESET
    :: atomic { tail < 2 * ONE_WAITING -> tail = (tail + 1) % ONE_WAITING }
#else
    :: atomic { tail < 2 * ONE_WAITING -> tail = 0 }
#endif
    fi;
    node[pe] = 0
#else
    seen = node[pe] & NEXT;
    if
    :: seen
    :: else ->
        if
        :: atomic { tail == self -> tail = 0 }
#ifdef FORGET_SUCCESSOR
        :: tail != self
#else
        :: tail != self -> atomic { node[pe] & NEXT; seen = node[pe] & NEXT }
#endif
        fi
    fi;
    node[pe] = 0;
    if
    :: seen -> posted[seen - 1] = posted[seen - 1] | GRANTED
    :: else
    fi
#endif
}

active [THREADS] proctype thread()
{
    byte round, seen, place;
    for (round : 1 .. 2) {
        if
        :: set_lock()
        :: atomic { claim_node() } /* shmem_test_lock */
            if
            :: atomic { tail == 0 -> join();
#ifdef UNFAIR
                entered++
#endif
            }
            :: tail != 0 -> node[pe] = 0; goto next
            fi
        fi;
        atomic { holders++; assert(holders == 1 && place == served); seen = 0; place = 0 }
        atomic { holders--; served++ }
        clear_lock();
next:   seen = 0
    }
    atomic {
        finished++;
        for (round : 0 .. PES - 1) {
            assert(finished < THREADS || (tail == 0 && node[round] == 0 && posted[round] == 0))
        }
    }
}

#ifndef TICKETS
#define DELIVER(bits) \
    atomic { posted[pe] & bits -> node[pe] = node[pe] | posted[pe] & bits; \
             posted[pe] = posted[pe] & ~bits }

active [PES] proctype transport()
{
end:
    do
    :: DELIVER(NEXT)
    :: DELIVER(GRANTED)
    od
}
#endif
