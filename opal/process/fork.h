/* Gives a forked child private memory in place of the areas (area.h). */
#ifndef OPAL_PROCESS_FORK_H
#define OPAL_PROCESS_FORK_H

/* What is copied. Of the rest the child gets a private view, in which it sees the parent's later
 * writes to pages that it has not written. */
enum {
    TSR_FORK_AUTO, /* the globals, and the heap while little of it is filled */
    TSR_FORK_ALL,
    TSR_FORK_NONE
};

/* Call it before any other fork handler is registered: the oldest runs last before a fork, and
 * first after it. The policy is read at each fork. */
void tsr_fork_watch(const int *policy);

#endif
