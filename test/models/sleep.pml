/* sleep_step and tsr_wake of opal/progress/wait.c. Two threads share a PE's bell, and each waits for a flag
 * of its own. A waker's store stays in its store buffer for any time, so its load of the bell may
 * come first. No sleeper is left behind.
 *
 * UNTIMED takes the sleep's time limit away, and a wake-up is lost. With FENCE, which the library
 * saves, none is: so the time limit covers that fence and nothing else.
 * Fault: NO_SECOND_LOOK. */
#define N 2

byte bell;
bool flag[N], buffered[N], asleep[N];

#define me (_pid % N)

active [N] proctype sleeper()
{
    byte ticket;
    do
    :: flag[me] -> break
    :: else ->
        atomic { bell = bell | 1; ticket = bell }
#ifndef NO_SECOND_LOOK
        if
        :: flag[me] -> break
        :: else
        fi;
#endif
        asleep[me] = bell == ticket; /* FUTEX_WAIT */
        if
        :: !asleep[me]
#ifndef UNTIMED
        :: timeout -> asleep[me] = false
#endif
        fi
    od
}

active [N] proctype waker()
{
    byte seen;
    buffered[me] = true;
#ifdef FENCE
    !buffered[me];
#endif
    seen = bell;
    if
    :: seen & 1 ->
        !buffered[me]; /* the compare-and-swap empties the buffer */
        if
        :: atomic { bell == seen -> bell = seen + 1 }
            atomic { asleep[0] = false; asleep[1] = false } /* FUTEX_WAKE */
        :: bell != seen
        fi
    :: else
    fi
}

active [N] proctype store_buffer()
{
    atomic { buffered[me] -> flag[me] = true; buffered[me] = false }
}
