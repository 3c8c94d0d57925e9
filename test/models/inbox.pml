/* Who reads an inbox of spml/sm (inbox.c). Three writers post a record each. The program looks in
 * twice, at any moments, and then computes for ever. The server's sleep has no time limit, yet no
 * record is left unread.
 *
 * Fault: LISTEN_LATE. */
#define RECORDS 3

bool length[RECORDS + 1];
byte reserved, read, arrivals;
bool listening, reading, taken;

active [RECORDS] proctype writer()
{
    byte start;
    atomic { start = reserved; reserved++ }
    length[start] = true;
    if
    :: atomic { listening -> listening = false } arrivals++
    :: !listening
    fi
}

inline has_mail()
{
    at = read;
    mail = length[at]
}

/* `mail` says afterwards whether anything was read. */
inline drain()
{
    has_mail();
    if
    :: atomic { mail && !reading -> reading = true; mail = false }
        at = read;
        do
        :: length[at] -> length[at] = false; at++; read = at; mail = true
        :: else -> break
        od;
        reading = false
    :: else -> mail = false
    fi
}

active proctype program()
{
    byte at, look;
    bool mail;
    for (look : 1 .. 2) {
        drain();
        taken = taken || mail
    }
}

active proctype server()
{
    byte at;
    bool mail;
    do
    :: atomic { taken -> taken = false } /* and a timed sleep */
    :: !taken ->
#ifndef LISTEN_LATE
        listening = true;
#endif
        do
        ::  if
            :: reading
            :: else -> has_mail(); if :: mail :: else -> break fi
            fi;
            if
            :: taken ->
                if
                :: atomic { listening -> listening = false } goto again
                :: !listening -> break
                fi
            :: else -> drain()
            fi
        od;
#ifdef LISTEN_LATE
        listening = true;
#endif
        if
        :: atomic { arrivals > 0 -> arrivals-- }
        :: timeout -> assert(read == RECORDS); break
        fi;
again:  skip
    od
}
