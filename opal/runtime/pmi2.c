/* PMI-2, through the launcher's own library: Slurm's, or Cray's for PALS and aprun. It is loaded
 * only in a job that needs it. It has one user's state, so an MPI library that shares it owns the
 * link, and must start first and finalize last. */
#include "config.h"
#include "opal/runtime/pmi.h"

#ifdef TSR_PMI2_HEADER
#include "opal/runtime/protocol.h"
#include "opal/runtime/variables.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <tessera/wait.h>
#include <unistd.h>
#include TSR_PMI2_HEADER

#define SONAME "libpmi2.so.0"
#define CALL(name, ...) ((__typeof__(name) *)find(#name))(__VA_ARGS__)

static void *library;
static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER; /* it takes one call at a time */
static char job[PMI2_MAX_VALLEN];
static bool shared;
static bool closed; /* under `turn` */
static int abort_status;

static void *find(const char *name)
{
    void *const function = dlsym(library, name);
    if (!function)
        tsr_fatal(NULL, SONAME " has no %s.", name);
    return function;
}

static void require(int status, const char *action)
{
    if (status != PMI2_SUCCESS)
        tsr_fatal(NULL,
                  "cannot %s: PMI-2 reports error %d.\nAnother PE or the launcher may have ended.",
                  action, status);
}

static void take_turn(void)
{
    if (shared && tsr_mpi_state() == TSR_MPI_FINALIZED)
        tsr_fatal(NULL, "MPI_Finalize has closed the PMI-2 link to the launcher.\n"
                        "Call shmem_finalize first, or use a launcher with PMIx.");
    pthread_mutex_lock(&turn);
}

static void start_library(void *argument)
{
    tsr_placement_t *const placement = argument;
    int spawned;
    int program;
    placement->size = 1; /* Slurm's sets nothing if it finds no launcher */
    require(CALL(PMI2_Init, &spawned, &placement->size, &placement->rank, &program),
            "reach the launcher");
}

static size_t connect_to_server(tsr_placement_t *placement)
{
    const char *const rank = tsr_launch_variable("PMI_RANK");
    const char *const size = tsr_launch_variable("PMI_SIZE");
    shared = CALL(PMI2_Initialized);
    if (!shared && tsr_pmi_is_slurm() && tsr_mpi_state() != TSR_MPI_ABSENT)
        tsr_fatal(NULL, "this program has both MPI and libpmi2, and MPI has not started that.\n"
                        "Call MPI_Init first, or use srun --mpi=pmix.");
    if (shared && rank && size) {
        placement->rank = (int)strtol(rank, NULL, 10);
        placement->size = (int)strtol(size, NULL, 10);
    } else {
        tsr_threads_adopt(start_library, placement);
    }
    /* That is what a library says which does not know this launcher. */
    if (placement->size == 1)
        tsr_launcher_require_alone();
    take_turn();
    const int status = CALL(PMI2_Job_GetId, job, sizeof job);
    pthread_mutex_unlock(&turn);
    require(status, "get the job's name");
    return PMI2_MAX_VALLEN - 1;
}

static void put(const char *key, const char *value)
{
    take_turn();
    const int status = CALL(PMI2_KVS_Put, key, value);
    pthread_mutex_unlock(&turn);
    require(status, "publish start-up data");
}

static char *get(int pe, const char *key)
{
    char *const value = tsr_calloc(PMI2_MAX_VALLEN + 1, 1);
    int found = 0; /* or the length */
    take_turn();
    const int status = closed   ? PMI2_FAIL
                       : pe < 0 ? CALL(PMI2_Info_GetJobAttr, key, value, PMI2_MAX_VALLEN, &found)
                                : CALL(PMI2_KVS_Get, job, pe, key, value, PMI2_MAX_VALLEN, &found);
    pthread_mutex_unlock(&turn);
    if (status == PMI2_SUCCESS && *value)
        return value;
    free(value);
    return NULL;
}

/* Look-ups wait for it. In the last one, every PE has come and needs none to be answered. */
static void barrier(void)
{
    take_turn();
    const int status = CALL(PMI2_KVS_Fence);
    pthread_mutex_unlock(&turn);
    require(status, "meet the other PEs");
}

static void disconnect(bool for_all)
{
    (void)for_all;
    if (shared)
        return;
    pthread_mutex_lock(&turn);
    CALL(PMI2_Finalize);
    closed = true;
    pthread_mutex_unlock(&turn);
}

static void exit_at_once(void)
{
    _exit(abort_status);
}

/* PMI2_Abort calls exit, from whichever thread and with a status of its own. */
static void abort_job(int status, const char *reason)
{
    abort_status = status;
    atexit(exit_at_once);
    CALL(PMI2_Abort, 1, reason);
}

const tsr_pmi_client_t *tsr_pmi2_client(bool load)
{
    static const tsr_pmi_client_t client = {connect_to_server, put,        get,
                                            barrier,           disconnect, abort_job};
    library = dlopen(SONAME, RTLD_LAZY | RTLD_NOLOAD);
    if (!library && load)
        library = dlopen(TSR_PMI2_FOLDER SONAME, RTLD_LAZY);
    return library ? &client : NULL;
}
#else
const tsr_pmi_client_t *tsr_pmi2_client(bool load)
{
    (void)load;
    return NULL;
}
#endif
