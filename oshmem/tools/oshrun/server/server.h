/* The embedded PMIx server, through which the PEs find each other and tell oshrun their state. */
#ifndef OSHRUN_SERVER_H
#define OSHRUN_SERVER_H

#include "oshmem/tools/oshrun/util/util.h"

#include <sys/types.h>

enum notice_kind {
    NOTICE_ACTIVE,      /* it entered shmem_init */
    NOTICE_INACTIVE,    /* it finished shmem_finalize */
    NOTICE_DETACHED,    /* every library in it has finished with PMIx */
    NOTICE_GLOBAL_EXIT, /* it called shmem_global_exit */
    NOTICE_ERROR,       /* the library has printed an error */
    NOTICE_ABORT,       /* something else, such as MPI_Abort, ends the job */
    NOTICE_STATUS,      /* it says what it is doing */
};

struct notice {
    enum notice_kind kind;
    int pe;
    int status;
    pid_t process; /* with NOTICE_ACTIVE: whom to ask for its status, or 0 */
    pid_t reporter;
    bool hybrid;       /* with NOTICE_INACTIVE: it has an MPI library too */
    size_t text_bytes; /* only so many are sent; all fit one atomic write to a pipe */
    char text[2048];
};

/* Returns a descriptor that is readable while notices wait. */
int server_start(int pes);

/* Adds what a PE needs to reach the server to its environment: PE 0's first, and so on. */
void server_describe_next(struct words *environment);

/* Does not block. A PE's notices are all here before the PE can exit. */
bool server_next_notice(struct notice *notice);

/* Whether this child, just reaped, was the server, and had not been told to stop. */
bool server_has_failed(pid_t reaped);

/* Ends the server's process, if it still runs. The caller reaps it. */
void server_stop(void);

/* Removes the job's temporary folder. Call it when no PE is left. */
void server_remove_files(void);

#endif
