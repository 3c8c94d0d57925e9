/* What each thread is waiting for, noted for status reports and for peer_exit.c. Only the thread
 * itself and its signal handlers look at it. */
#ifndef OSHMEM_CORE_STATE_ACTIVITY_H
#define OSHMEM_CORE_STATE_ACTIVITY_H

#include "oshmem/core/state/state.h"

#include <stdatomic.h>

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
        struct tsr_core_group *group;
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

#endif
