/* The process's link to its launcher, through PMIx or PMI. Without a launcher it is a job of one.
 * tsr_publish and tsr_lookup, of <tessera/publish.h>, are here too. Failures are fatal. */
#ifndef OPAL_RUNTIME_LAUNCHER_H
#define OPAL_RUNTIME_LAUNCHER_H

#include <tessera/base.h>

typedef struct tsr_placement {
    int rank;
    int size;
    int local_count;
    int *local_ranks; /* ascending */
} tsr_placement_t;

/* How the launcher ends a job. */
typedef struct tsr_manner {
    bool kills;         /* by SIGKILL, with no SIGTERM before it */
    bool needs_status;  /* it should hear a failing status in an abort, and reports that one */
    bool ignores_death; /* it may let the job go on when a PE has crashed */
} tsr_manner_t;

bool tsr_launcher_present(void);

/* Whether the environment shows, before the launcher is asked, that the job is one PE. */
bool tsr_launcher_alone(void);

/* Connects, the first time, and begins a new round of published keys. */
const tsr_placement_t *tsr_launcher_join(void);

/* Collective: makes what was published visible. */
void tsr_launcher_wire_up(void);

/* Collective: ends the round. It waits with tsr_wait_step. The `last` also tells the launcher
 * that this PE has finalized. */
void tsr_launcher_leave(bool last);

/* At exit. The link stays up between rounds, since an MPI library may share it. */
void tsr_launcher_disconnect(void);

/* The same, for every user of the link in a process that is about to exit. Slurm and Hydra kill a
 * job in which one vanishes while it is connected. */
void tsr_launcher_abandon(void);

/* All false until a launcher is joined. */
tsr_manner_t tsr_launcher_manner(void);

/* Asks the launcher to end the job. Returns. */
void tsr_launcher_abort(int status, const char *reason);

/* Before joining: the thread that oshrun signals to hear what this PE is doing. */
void tsr_launcher_set_reporter(int thread);

#define TSR_STATUS_BYTES 2048

/* That thread's answer. Returns false if the launcher is not oshrun. */
bool tsr_launcher_tell_status(const char *text);

#endif
