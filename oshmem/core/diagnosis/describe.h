/* Puts a thread's activity into words, for status reports. */
#ifndef OSHMEM_CORE_DIAGNOSIS_DESCRIBE_H
#define OSHMEM_CORE_DIAGNOSIS_DESCRIBE_H

#include "oshmem/core/group/group.h"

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
