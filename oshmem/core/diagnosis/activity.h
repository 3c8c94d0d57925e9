/* What each thread is waiting for, noted for status reports and for peer_exit.c. Only the thread
 * itself and its signal handlers look at it. */
#ifndef OSHMEM_CORE_DIAGNOSIS_ACTIVITY_H
#define OSHMEM_CORE_DIAGNOSIS_ACTIVITY_H

#include "oshmem/core/group/group.h"
#include "oshmem/core/state/state.h"

typedef enum tsr_activity_kind {
    TSR_ACTIVITY_NONE,
    TSR_ACTIVITY_STARTING,
    TSR_ACTIVITY_COLLECTIVE,
    TSR_ACTIVITY_VARIABLES,
    TSR_ACTIVITY_LOCK,
    TSR_ACTIVITY_LEAVING,
} tsr_activity_kind_t;

typedef struct tsr_condition {
    const void *variables;
    size_t count;
    uint64_t value;
    int cmp;
    bool is_signed;
    bool vector; /* each variable has a value of its own */
} tsr_condition_t;

typedef struct tsr_activity {
    tsr_activity_kind_t kind;
    bool others_exited; /* all other PEs had left before the variables were last looked at */
    const char *routine;
    union {
        tsr_core_group_t *group;
        const long *lock;
        tsr_condition_t condition;
    };
} tsr_activity_t;

extern TSR_HIDDEN _Thread_local tsr_activity_t tsr_activity
    __attribute__((tls_model("initial-exec")));

/* After the subject has been stored. */
TSR_INLINE void tsr_activity_begin(tsr_activity_kind_t kind, const char *routine)
{
    tsr_activity.routine = routine;
    atomic_signal_fence(memory_order_seq_cst);
    tsr_activity.kind = kind;
}

TSR_INLINE void tsr_activity_end(void)
{
    tsr_activity.kind = TSR_ACTIVITY_NONE;
    atomic_signal_fence(memory_order_seq_cst);
}

/* All members of a group must come here equally often. One thread at a time uses a group. */
TSR_INLINE void tsr_activity_collective(const char *routine, tsr_group_t *group)
{
    tsr_activity.group = tsr_core_group(group);
    tsr_activity.group->calls++;
    tsr_activity_begin(TSR_ACTIVITY_COLLECTIVE, routine);
}

/* What a report needs of an activity, which may have ended by the time that it is written. */
typedef struct tsr_activity_copy {
    tsr_activity_t activity;
    tsr_group_t members;
    tsr_group_key_t key;
} tsr_activity_copy_t;

/* The calling thread's. Safe in a signal handler. */
void tsr_activity_copy(tsr_activity_copy_t *copy);

/* ", waiting for flag == 1" and the like, or nothing. PEs that do the same get the same text. */
void tsr_activity_describe(const tsr_activity_copy_t *copy, char *text, size_t room);

#endif
