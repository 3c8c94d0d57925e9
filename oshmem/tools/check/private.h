/* What the checker's files share. */
#ifndef OSHMEM_TOOLS_CHECK_PRIVATE_H
#define OSHMEM_TOOLS_CHECK_PRIVATE_H

#include "opal/process/symbols.h"
#include "oshmem/tools/check/races/races.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tessera/decode.h>
#include <tessera/spml.h>

enum {
    TSR_TEXT = 192,
    TSR_OWN_PE = -1 /* in place of a target */
};

/* life.c */
extern atomic_bool tsr_chk_running;
extern atomic_int tsr_chk_level;
extern atomic_bool tsr_chk_any_threaded; /* some PE runs at SHMEM_THREAD_MULTIPLE */

/* report.c. What a PE has to do with a place in symmetric memory. */
typedef enum tsr_claim {
    TSR_NO_CLAIM,
    TSR_WATCHES, /* a variable */
    TSR_WANTS,   /* a lock */
    TSR_HOLDS
} tsr_claim_t;

/* A party is one line of a report on several PEs. */
typedef struct tsr_party {
    int pe;
    void *site; /* in that PE's process */
    tsr_symm_t place;
    tsr_claim_t claim;
    char text[TSR_TEXT];
} tsr_party_t;

/* Makes a party that has arrived safe to print. Its site is only ever named, never followed. */
void tsr_chk_accept_party(const tsr_am_t *message, const tsr_am_origin_t *origin,
                          tsr_party_t *party);
tsr_symbol_t tsr_chk_where(void *site);
/* Writes the text of a party that has a claim. Slow: it reads the symbol table. */
void tsr_chk_name_claim(tsr_party_t *party, const char *routine);
_Noreturn void tsr_chk_fail(const tsr_call_t *call, const char *format, ...) TSR_PRINTF(2, 3);
/* For the monitor's thread. */
_Noreturn void tsr_chk_report(const char *headline, tsr_party_t *parties, size_t count,
                              const char *remedy);
void tsr_chk_ask_names(const tsr_party_t *const *parties, int count, tsr_symbol_t *found);
void tsr_chk_answer_names(void);
tsr_am_handler_t tsr_chk_on_question, tsr_chk_on_name;

/* monitor.c */
enum {
    TSR_CHK_ARRIVAL = 24, /* the top of the library's own range */
    TSR_CHK_RELEASE,
    TSR_CHK_PROBE,
    TSR_CHK_STATUS,
    TSR_CHK_QUESTION,
    TSR_CHK_NAME,
    TSR_CHK_RACE,
    TSR_CHK_RACE_REPLY,
};

void tsr_chk_listen(void);
void tsr_chk_send(int pe, unsigned handler, const void *data, size_t bytes);
void tsr_chk_monitor_start(void);
void tsr_chk_monitor_stop(void);
void tsr_chk_monitor_wake(void);
/* Sleeps briefly, takes messages and answers other monitors' questions. */
void tsr_chk_monitor_pause(void);

/* threads.c */
typedef struct tsr_survey {
    bool blocked;   /* every thread of the program is */
    bool looked;    /* and each has run, to look at its condition, since the last survey */
    uint64_t calls; /* ever begun */
} tsr_survey_t;

typedef struct tsr_blockage {
    const char *text; /* follows the routine's name */
    tsr_symm_t place;
    tsr_claim_t claim;
    /* If not NULL, the thread sleeps, and is blocked only while this holds `ticket`. */
    const _Atomic uint64_t *unmatched;
    uint64_t ticket;
} tsr_blockage_t;

/* Until tsr_chk_unblock or the end of the call, only another PE or thread can let this one go. */
void tsr_chk_block(const tsr_blockage_t *blockage);
void tsr_chk_unblock(void);
bool tsr_chk_in_handler(void);
bool tsr_chk_in_library(void); /* in a call, or on one of its threads */
void tsr_chk_threads_before_start(void);
void tsr_chk_threads_after_start(void);
bool tsr_chk_all_blocked(void);
tsr_survey_t tsr_chk_survey(void);
size_t tsr_chk_list_blocked(tsr_party_t *parties, size_t room);

/* registry.c: the live objects of one kind by address, and the last few that have ended. */
typedef struct tsr_object {
    uintptr_t start;
    size_t size;
    void *made, *ended; /* call sites */
    bool lingers;       /* ended here, but perhaps not yet on other PEs */
    struct tsr_object *next, *previous;
} tsr_object_t;

enum {
    TSR_GRAVES = 1024
};

typedef struct tsr_registry {
    pthread_rwlock_t lock;
    void *tree;
    tsr_object_t *first;
    _Atomic uint64_t removals; /* what a thread has looked up stays true until this changes */
    size_t buried;
    tsr_object_t graves[TSR_GRAVES];
} tsr_registry_t;

/* Objects come from malloc. Removing hands one back to the caller. */
void tsr_registry_add(tsr_registry_t *registry, tsr_object_t *object);
tsr_object_t *tsr_registry_find(tsr_registry_t *registry, const void *address);
void tsr_registry_remove(tsr_registry_t *registry, tsr_object_t *object, void *site);
bool tsr_registry_copy(tsr_registry_t *registry, const void *address, tsr_object_t *copy);
bool tsr_registry_grave(tsr_registry_t *registry, const void *address, tsr_object_t *grave);
void tsr_registry_clear(tsr_registry_t *registry);

/* match.c. A stream is a sequence of calls that all its members make in the same order. */
typedef struct tsr_stream {
    uint64_t id;
    _Atomic uint64_t calls;
    int leader, rank, size;
} tsr_stream_t;

typedef struct tsr_meeting {
    const char *identity;
    const char *arguments;
    const char *scope; /* the members, in words */
    uint64_t amount;
} tsr_meeting_t;

/* Waits until all members have made the same call, and returns the sum of their amounts. */
uint64_t tsr_chk_meet(const tsr_call_t *call, tsr_stream_t *stream, const tsr_meeting_t *meeting);
/* Has the call compared later. When all have made it, `serial`, unless it is 0, goes to
 * tsr_chk_matched. */
void tsr_chk_post(const tsr_call_t *call, tsr_stream_t *stream, const tsr_meeting_t *meeting,
                  uint64_t serial);
void tsr_chk_review_meetings(void);
void tsr_chk_forget_meetings(void);
tsr_am_handler_t tsr_chk_on_arrival, tsr_chk_on_release;

/* sources.c */
typedef struct tsr_loans {
    pthread_mutex_t lock;
    struct tsr_loan *list;
    _Atomic size_t count;
    size_t room;
    _Atomic size_t ordered; /* the first so many */
} tsr_loans_t;

uint64_t tsr_chk_hash(const char *data, size_t bytes);
/* For a call through which the PE may learn that its ordered puts have arrived. */
void tsr_chk_listening(const tsr_call_t *call);

/* handles.c */
typedef struct tsr_team_record {
    tsr_object_t object;
    tsr_stream_t blocking, nonblocking;
    bool of_shared; /* it descends from SHMEM_TEAM_SHARED */
} tsr_team_record_t;

typedef struct tsr_context_record {
    tsr_object_t object;
    shmem_team_t team;
    int self; /* this PE's number in the team */
    tsr_loans_t loans;
    bool of_shared;
    uint8_t slot;       /* this and the rest are the race detector's */
    atomic_bool fenced; /* ever */
    struct tsr_fetch *fetches;
} tsr_context_record_t;

/* NULL for a handle that is not live. */
tsr_team_record_t *tsr_chk_find_team(shmem_team_t team);
tsr_context_record_t *tsr_chk_find_context(shmem_ctx_t ctx);
void tsr_chk_each_context(void (*visit)(tsr_context_record_t *, const tsr_call_t *),
                          const tsr_call_t *call);
void tsr_chk_handles_start(void);

/* collectives.c */
void tsr_chk_sets_start(void);
void tsr_chk_matched(uint64_t serial); /* any number will do */
uint64_t tsr_chk_meet_world(const tsr_call_t *call, const char *identity, const char *arguments,
                            uint64_t amount);

/* heap.c */
void tsr_chk_heap_start(void);
/* The bytes from an address to the end of its heap block, or SIZE_MAX if it is in none. */
size_t tsr_chk_room(const void *address);
bool tsr_chk_block_at(const void *address, tsr_object_t *block);

/* access.c */
size_t tsr_chk_extent(ptrdiff_t stride, size_t block, size_t count, size_t width);
void tsr_chk_apart(const tsr_call_t *call, const char *names, const void *first, size_t first_bytes,
                   const void *second, size_t second_bytes);

/* locks.c */
void tsr_chk_locks_start(void);
size_t tsr_chk_list_held(tsr_party_t *parties, size_t room);

/* deadlock.c */
void tsr_chk_deadlock_start(void);
void tsr_chk_seek_deadlock(void);
tsr_am_handler_t tsr_chk_on_probe, tsr_chk_on_status;

/* races/. Every PE has prepared before any switches it on. */
void tsr_race_prepare(void);
void tsr_race_switch(bool on);
void tsr_race_context_made(tsr_context_record_t *context);
void tsr_race_context_ends(const tsr_context_record_t *context);
void tsr_race_block(const tsr_object_t *block, bool live);
/* Around a meeting. A member `gives` if the others cannot end the collective without it. */
uint64_t tsr_race_arrive(const tsr_stream_t *stream, bool nonblocking, bool gives);
void tsr_race_depart(const tsr_stream_t *stream, uint64_t key);
void tsr_race_buffer(const tsr_call_t *call, const tsr_collective_t *collective, size_t bytes,
                     bool is_dest);
void tsr_race_review(void); /* for the monitor's thread */
/* Waits until the races that any PE has found are printed, and returns how many are. */
size_t tsr_race_settle(void);
tsr_am_handler_t tsr_race_on_request, tsr_race_on_reply;

#endif
