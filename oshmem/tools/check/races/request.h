/* The header of the detector's requests, for messages.c and its test. */
#ifndef OSHMEM_TOOLS_CHECK_RACES_REQUEST_H
#define OSHMEM_TOOLS_CHECK_RACES_REQUEST_H

#include "oshmem/tools/check/races/private.h"

typedef enum subject {
    CLOCK_BEGINS,
    CLOCK_GOES_ON,
    ACCESS,
    OBSERVE,
    PUT_CLOCK,
    GET_CLOCK,
    TELL_THREADS,
    FINDING,
    TALLY
} subject_t;

typedef struct request {
    uint32_t subject;
    uint32_t awaited;
    tsr_ticket_t ticket;
    tsr_extent_t extent; /* or a mailbox's key, in `start` */
} request_t;

#endif
