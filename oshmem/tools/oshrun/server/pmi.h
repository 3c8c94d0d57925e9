/* A PMI-1 server, through which a program's MPICH joins the job. Tessera itself uses PMIx. */
#ifndef OSHRUN_PMI_H
#define OSHRUN_PMI_H

#include "oshmem/tools/oshrun/util/util.h"

struct event_base;

/* It serves in `loop`, passes on a PE's MPI_Abort, and tells when a PE begins to wait. */
void pmi_start(struct event_base *loop, int pes, void (*on_abort)(int pe, int status),
               void (*on_wait)(void));

/* Adds a PE's variables, and returns the socket that it must inherit. The caller closes that. */
int pmi_connect(int pe, struct words *environment);

/* Whether the PE has greeted the server and not taken its leave. */
bool pmi_is_active(int pe);

/* Whether some PE is in a barrier, which all must join. */
bool pmi_is_waiting(void);

#endif
