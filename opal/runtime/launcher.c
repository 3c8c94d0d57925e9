/* Finds out which launcher started the process, and keeps what is the same for all of them. */
#include "opal/runtime/launcher.h"

#include "config.h"
#include "opal/runtime/protocol.h"
#include "opal/runtime/variables.h"

#include <stdlib.h>
#include <string.h>
#include <tessera/publish.h>
#include <unistd.h>

/* What this PE has published. The key follows the data. */
typedef struct record {
    struct record *next;
    size_t bytes;
    char data[];
} record_t;

#define WITH_CRAY_PMI "configure Tessera with --with-pmi=DIR, for the folder of Cray's libpmi2"

/* Launchers that can start PEs in a way that we cannot follow. The first match counts. */
static const struct {
    const char *sign; /* a variable that only this one sets */
    const char *size; /* one that has the job's size */
    const char *complaint;
} strangers[] = {
    {"PMI_PORT", "PMI_SIZE",
     "the launcher offers PMI on a TCP port, where anybody could read the job's secret.\n"
     "Run MPICH's mpiexec without -pmi-port, or use oshrun."},
#ifndef TSR_PMI
    {"PMI_FD", "PMI_SIZE",
     "the launcher offers PMI, and this Tessera was configured --without-pmi.\n"
     "Use oshrun, Open MPI's mpirun, prterun or srun --mpi=pmix."},
#endif
    {"PALS_RANKID", "PMI_SIZE",
     "PALS started this process without PMIx, and no PMI-2 library reaches it.\n"
     "Use mpiexec --pmi=pmix or srun --mpi=pmi2, or " WITH_CRAY_PMI "."},
    {"ALPS_APP_PE", "PMI_SIZE",
     "aprun started this process, and no PMI-2 library reaches it.\nTo use it, " WITH_CRAY_PMI "."},
    {"FLUX_TASK_RANK", "FLUX_JOB_SIZE",
     "Flux started several tasks without PMI, so they cannot find each other.\n"
     "Use flux run -o pmi=simple."},
    {"SLURM_STEP_NUM_TASKS", "SLURM_STEP_NUM_TASKS",
     "srun started several tasks without PMIx or PMI, so they cannot find each other.\n"
     "Use srun --mpi=pmix, or --mpi=pmi2."},
    {"PMI_SIZE", "PMI_SIZE",
     "PMI_SIZE speaks of several processes, but no PMI_FD leads to their launcher.\n"
     "Use oshrun, mpirun, MPICH's mpiexec or srun. To run as a single PE, unset that variable."},
};

static tsr_placement_t placement;
static tsr_manner_t manner;
static const tsr_protocol_t *protocol; /* NULL without a launcher */
static pid_t connected; /* the process that is, so that a forked child does not act for it */
static unsigned round_number;
static record_t *records;

static bool says_one(const char *count)
{
    return count && strtol(count, NULL, 10) == 1;
}

bool tsr_launcher_is_slurm_pmix(const char *job)
{
    static const char slurm[] = "slurm.pmix.";
    return strncmp(job, slurm, sizeof slurm - 1) == 0;
}

/* A launcher that another has started passes on that one's variables too. Slurm offers one protocol
 * at a time, so PMI beside its PMIx is an inner launcher's. */
static bool offers_pmix(void)
{
    const char *job = tsr_launch_variable("PMIX_NAMESPACE");
    if (!job)
        job = getenv("PMIX_NAMESPACE");
    const bool pmi = tsr_launch_pmi_variable("PMI_FD") || tsr_launch_pmi_variable("PMI_PORT");
    return job && !(pmi && (tsr_launcher_is_slurm_pmix(job) || tsr_launch_pmi_is_nested()));
}

/* PMI serves a single program. A job of one leaves it alone, so that a script can run several. */
static bool offers_pmi(void)
{
    if (says_one(tsr_launch_pmi_variable("PMI_SIZE")) || tsr_launch_pmi_variable("PMI_PORT"))
        return false;
    return tsr_launch_pmi_variable("PMI_FD") || tsr_launch_pmi_variable("PALS_RANKID") ||
           tsr_launch_pmi_variable("ALPS_APP_PE");
}

bool tsr_launcher_present(void)
{
    return offers_pmix() || offers_pmi();
}

bool tsr_launcher_alone(void)
{
    return offers_pmix() ? says_one(tsr_launch_variable("OMPI_COMM_WORLD_SIZE")) : !offers_pmi();
}

tsr_manner_t tsr_launcher_manner(void)
{
    return manner;
}

/* Several processes that each believed to be alone would give wrong results without a word. */
void tsr_launcher_require_alone(void)
{
    if (tsr_launch_pmi_variable("PMI_FD") && says_one(tsr_launch_pmi_variable("PMI_SIZE")))
        return;
    for (size_t i = 0; i < sizeof strangers / sizeof *strangers; i++)
        if (tsr_launch_pmi_variable(strangers[i].sign) &&
            !says_one(tsr_launch_pmi_variable(strangers[i].size)))
            tsr_fatal(NULL, "%s", strangers[i].complaint);
}

static void connect_to_launcher(void)
{
    if (offers_pmix())
        protocol = &tsr_pmix_protocol;
#ifdef TSR_PMI
    else if (offers_pmi())
        protocol = tsr_pmi_protocol();
#endif
    if (protocol) {
        protocol->connect(&placement, &manner);
        connected = getpid();
    } else {
        tsr_launcher_require_alone();
        placement = (tsr_placement_t){0, 1, 1, tsr_calloc(1, sizeof(int))};
    }
}

static void announce(bool active)
{
    if (connected)
        tsr_launch_variables_claim(active);
    if (connected && protocol->announce)
        protocol->announce(active);
}

const tsr_placement_t *tsr_launcher_join(void)
{
    if (!placement.size)
        connect_to_launcher();
    round_number++;
    announce(true);
    return &placement;
}

void tsr_publish(const char *key, const void *data, size_t bytes)
{
    const size_t key_bytes = strlen(key) + 1;
    record_t *const record = tsr_malloc(sizeof *record + bytes + key_bytes);
    record->bytes = bytes;
    memcpy(record->data, data, bytes);
    memcpy(record->data + bytes, key, key_bytes);
    record->next = records;
    records = record;
    if (connected)
        protocol->put(round_number, key, data, bytes);
}

static void *look_up_own(const char *key, size_t *bytes)
{
    for (const record_t *record = records; record; record = record->next)
        if (strcmp(record->data + record->bytes, key) == 0) {
            *bytes = record->bytes;
            return memcpy(tsr_malloc(*bytes), record->data, *bytes);
        }
    tsr_fatal(NULL, "this PE has not published %s.", key);
}

void *tsr_lookup(int pe, const char *key, size_t *bytes)
{
    size_t length = 0;
    void *const data = pe == placement.rank || !protocol
                           ? look_up_own(key, &length)
                           : protocol->get(round_number, pe, key, &length);
    if (!data)
        tsr_fatal(NULL, "PE %d has not published %s since its last shmem_init.", pe, key);
    if (bytes)
        *bytes = length;
    return data;
}

void tsr_launcher_wire_up(void)
{
    if (connected)
        protocol->wire_up();
}

void tsr_launcher_leave(bool last)
{
    if (placement.size > 1)
        protocol->leave();
    while (records) {
        record_t *const next = records->next;
        free(records);
        records = next;
    }
    if (last)
        announce(false);
}

static void disconnect(bool for_all)
{
    if (connected != getpid())
        return;
    protocol->disconnect(for_all);
    connected = 0;
}

void tsr_launcher_disconnect(void)
{
    disconnect(false);
}

void tsr_launcher_abandon(void)
{
    disconnect(true);
}

void tsr_launcher_abort(int status, const char *reason)
{
    if (connected == getpid())
        protocol->abort(status, reason);
}
