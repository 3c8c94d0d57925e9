/* The link to a launcher that serves PMIx, and what only oshrun hears over it. */
#include "opal/runtime/protocol.h"
#include "opal/runtime/variables.h"
#include "opal/util/message.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <pmix.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tessera/wait.h>
#include <unistd.h>

static pmix_proc_t self;
static pid_t connected;
static int reporter;
static pthread_rwlock_t in_use = PTHREAD_RWLOCK_INITIALIZER; /* keeps PMIx up for other threads */

static bool talks_to_oshrun(void)
{
    return connected && tsr_launch_variable("TESSERA_OSHRUN");
}

static void require(pmix_status_t status, const char *action)
{
    if (status != PMIX_SUCCESS && status != PMIX_OPERATION_SUCCEEDED)
        tsr_fatal(NULL, "cannot %s: PMIx reports %s.\nAnother PE or the launcher may have ended.",
                  action, PMIx_Error_string(status));
}

static pmix_value_t *get(pmix_rank_t rank, const char *key, pmix_data_type_t type,
                         const pmix_info_t *directive)
{
    pmix_proc_t owner = self;
    pmix_value_t *value = NULL;
    owner.rank = rank;
    pthread_rwlock_rdlock(&in_use);
    const pmix_status_t status = PMIx_Get(&owner, key, directive, directive != NULL, &value);
    pthread_rwlock_unlock(&in_use);
    if (status != PMIX_SUCCESS || value->type != type)
        tsr_fatal(NULL, "the launcher has no %s for %s %d: PMIx reports %s.", key,
                  rank == PMIX_RANK_WILDCARD ? "the job of PE" : "PE",
                  (int)(rank == PMIX_RANK_WILDCARD ? self.rank : rank), PMIx_Error_string(status));
    return value;
}

static void release(pmix_value_t *value)
{
    PMIX_VALUE_RELEASE(value);
}

static int compare_ranks(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

static void read_placement(tsr_placement_t *placement)
{
    pmix_value_t *const size = get(PMIX_RANK_WILDCARD, PMIX_JOB_SIZE, PMIX_UINT32, NULL);
    pmix_value_t *const peers = get(PMIX_RANK_WILDCARD, PMIX_LOCAL_PEERS, PMIX_STRING, NULL);
    placement->rank = (int)self.rank;
    placement->size = (int)size->data.uint32;
    placement->local_ranks = tsr_calloc(strlen(peers->data.string) / 2 + 1, sizeof(int));
    char *rest = NULL;
    for (const char *word = strtok_r(peers->data.string, ",", &rest); word;
         word = strtok_r(NULL, ",", &rest))
        placement->local_ranks[placement->local_count++] = (int)strtol(word, NULL, 10);
    qsort(placement->local_ranks, (size_t)placement->local_count, sizeof(int), compare_ranks);
    release(size);
    release(peers);
}

/* Short of descriptors, PMIx and libevent end the process in their own words. */
static void require_descriptors(void)
{
    enum {
        NEEDED = 8
    };
    int spare[NEEDED];
    for (int i = 0; i < NEEDED; i++)
        if ((spare[i] = open("/", O_PATH | O_CLOEXEC)) < 0)
            tsr_fatal(NULL, "cannot reach the launcher: too many open files.\nRaise `ulimit -n`.");
    for (int i = 0; i < NEEDED; i++)
        close(spare[i]);
}

static void start_client(void *status)
{
    *(pmix_status_t *)status = PMIx_Init(&self, NULL, 0);
}

static void connect_to_server(tsr_placement_t *placement, tsr_manner_t *manner)
{
    require_descriptors();
    pmix_status_t status;
    tsr_threads_adopt(start_client, &status);
    if (status != PMIX_SUCCESS)
        tsr_fatal(NULL,
                  "cannot reach the launcher that PMIX_NAMESPACE speaks of: PMIx reports %s.\n"
                  "To run as a single PE, unset that variable. If no thread could start, raise "
                  "`ulimit -u` or `ulimit -v`.",
                  PMIx_Error_string(status));
    connected = getpid();
    read_placement(placement);
    manner->kills = manner->needs_status = tsr_launcher_is_slurm_pmix(self.nspace);
}

/* oshrun ends a job in which a PE vanishes while the others may wait for it. In a hybrid program
 * they may do so in MPI, even after shmem_finalize. */
static void tell_oshrun(bool active)
{
    if (!talks_to_oshrun())
        return;
    const int process = connected;
    const bool hybrid = !active && dlsym(RTLD_DEFAULT, "MPI_Init");
    pmix_info_t directives[4] = {0}; /* they own no memory */
    PMIX_INFO_LOAD(&directives[0], "tessera.active", &active, PMIX_BOOL);
    PMIX_INFO_LOAD(&directives[1], "tessera.process", &process, PMIX_INT);
    PMIX_INFO_LOAD(&directives[2], "tessera.reporter", &reporter, PMIX_INT);
    PMIX_INFO_LOAD(&directives[3], "tessera.hybrid", &hybrid, PMIX_BOOL);
    PMIx_Job_control(NULL, 0, directives, 4, NULL, NULL);
}

void tsr_launcher_set_reporter(int thread)
{
    reporter = thread;
}

bool tsr_launcher_tell_status(const char *text)
{
    pthread_rwlock_rdlock(&in_use);
    const bool heard = talks_to_oshrun();
    if (heard) {
        pmix_info_t directive = {0};
        PMIX_INFO_LOAD(&directive, "tessera.status", text, PMIX_STRING);
        PMIx_Job_control(NULL, 0, &directive, 1, NULL, NULL);
        PMIX_INFO_DESTRUCT(&directive);
    }
    pthread_rwlock_unlock(&in_use);
    return heard;
}

/* PMIx forgets no key, so rounds take turns with two sets: no PE is two rounds ahead of another.
 * That needs a store in which a value can be replaced, and only oshrun's is known to be one. */
static void name_key(pmix_key_t full, unsigned round, const char *key)
{
    snprintf(full, sizeof(pmix_key_t), "tessera.%u.%s", talks_to_oshrun() ? round % 2 : round, key);
}

/* A value begins with its round. */
static void put(unsigned round, const char *key, const void *data, size_t bytes)
{
    pmix_key_t full;
    name_key(full, round, key);
    char *const stamped = memcpy(tsr_malloc(sizeof round + bytes), &round, sizeof round);
    memcpy(stamped + sizeof round, data, bytes);
    pmix_value_t value = {.type = PMIX_BYTE_OBJECT, .data.bo = {stamped, sizeof round + bytes}};
    require(PMIx_Put(PMIX_GLOBAL, full, &value), "publish start-up data");
    free(stamped);
}

/* NULL if the value is an earlier round's. */
static void *fetch(unsigned round, int pe, const char *full, const pmix_info_t *directive,
                   size_t *bytes)
{
    pmix_value_t *const value = get((pmix_rank_t)pe, full, PMIX_BYTE_OBJECT, directive);
    const pmix_byte_object_t found = value->data.bo;
    void *data = NULL;
    if (found.size >= sizeof round && memcmp(found.bytes, &round, sizeof round) == 0) {
        *bytes = found.size - sizeof round;
        data = memcpy(tsr_malloc(*bytes), found.bytes + sizeof round, *bytes);
    }
    release(value);
    return data;
}

static void *look_up(unsigned round, int pe, const char *key, size_t *bytes)
{
    pmix_key_t full;
    name_key(full, round, key);
    /* PMIx keeps what it has fetched. Version 4.2 ignores a request to refresh that, but goes to
     * the server when it is given a scope. */
    static const pmix_info_t afresh[] = {
        {.key = PMIX_DATA_SCOPE, .value = {.type = PMIX_SCOPE, .data.scope = PMIX_LOCAL}},
        {.key = PMIX_GET_REFRESH_CACHE, .value = {.type = PMIX_BOOL, .data.flag = true}}};
    void *data = fetch(round, pe, full, NULL, bytes);
    for (size_t i = 0; !data && i < sizeof afresh / sizeof *afresh; i++)
        data = fetch(round, pe, full, &afresh[i], bytes);
    return data;
}

/* Every fence asks for the data: between Slurm's nodes, one that does not returns at once. The
 * directive owns no memory. */
static pmix_info_t collect_data(void)
{
    const bool yes = true;
    pmix_info_t directive;
    PMIX_INFO_CONSTRUCT(&directive);
    PMIX_INFO_LOAD(&directive, PMIX_COLLECT_DATA, &yes, PMIX_BOOL);
    return directive;
}

/* A fence fails when a PE has gone. The launcher names that one and ends the job, with its status;
 * only if it does not is there something to add. */
static void require_fence(pmix_status_t status, const char *action)
{
    if (status != PMIX_SUCCESS && status != PMIX_OPERATION_SUCCEEDED) {
        tsr_flush_streams();
        sleep(3);
    }
    require(status, action);
}

static void wire_up(void)
{
    const pmix_info_t collect = collect_data();
    require(PMIx_Commit(), "publish start-up data");
    require_fence(PMIx_Fence(NULL, 0, &collect, 1), "exchange start-up data with the other PEs");
}

typedef struct fence {
    pthread_mutex_t lock; /* so that the waiter cannot go on to unmap the bell while it rings */
    pmix_status_t status;
    atomic_bool done;
} fence_t;

static void fence_done(pmix_status_t status, void *argument)
{
    fence_t *const fence = argument;
    pthread_mutex_lock(&fence->lock);
    fence->status = status;
    atomic_store(&fence->done, true);
    tsr_wake((int)self.rank);
    pthread_mutex_unlock(&fence->lock);
}

static void leave(void)
{
    static fence_t fence = {.lock = PTHREAD_MUTEX_INITIALIZER};
    atomic_store(&fence.done, false);
    const pmix_info_t collect = collect_data();
    pmix_status_t status = PMIx_Fence_nb(NULL, 0, &collect, 1, fence_done, &fence);
    if (status == PMIX_SUCCESS) {
        for (tsr_wait_t wait = {0}; !atomic_load(&fence.done);)
            tsr_wait_step(&wait);
        pthread_mutex_lock(&fence.lock);
        status = fence.status;
        pthread_mutex_unlock(&fence.lock);
    }
    require_fence(status, "finalize with the other PEs");
}

static void disconnect(bool for_all)
{
    pthread_rwlock_wrlock(&in_use);
    while (PMIx_Initialized() && PMIx_Finalize(NULL, 0) == PMIX_SUCCESS && for_all)
        continue;
    connected = 0;
    pthread_rwlock_unlock(&in_use);
}

static void abort_job(int status, const char *reason)
{
    if (connected)
        PMIx_Abort(status, reason, NULL, 0);
}

const tsr_protocol_t tsr_pmix_protocol = {.connect = connect_to_server,
                                          .announce = tell_oshrun,
                                          .put = put,
                                          .get = look_up,
                                          .wire_up = wire_up,
                                          .leave = leave,
                                          .disconnect = disconnect,
                                          .abort = abort_job};
