/* The link to a launcher that serves PMI-1 or PMI-2. Their store takes a key of 63 characters and a
 * value of about 1,000, with no spaces, each key once. So a key is hashed, and data goes in
 * hexadecimal, in numbered parts, each after a letter that says whether more follow. */
#include "opal/runtime/pmi.h"

#include "opal/runtime/protocol.h"
#include "opal/runtime/variables.h"

#include <dlfcn.h>
#include <limits.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tessera/wait.h>
#include <unistd.h>

enum {
    KEY_ROOM = 64,
    PART_MAX = 384, /* bytes: Slurm reads a request of 1,024 characters at most */
    MORE = 'm',
    LAST = 'z',
    OUTPUT_TIME = 100 /* milliseconds */
};

static const tsr_pmi_client_t *client;
static int self;
static size_t part_bytes;

tsr_mpi_state_t tsr_mpi_state(void)
{
    /* Python keeps its modules' symbols to themselves. These are the names of MPICH's ABI. */
    static const char *const libraries[] = {NULL, "libmpi.so.12", "libmpich.so.12"};
    tsr_mpi_state_t state = TSR_MPI_ABSENT;
    for (size_t i = 0; state == TSR_MPI_ABSENT && i < sizeof libraries / sizeof *libraries; i++) {
        void *const library = dlopen(libraries[i], RTLD_LAZY | RTLD_NOLOAD);
        if (!library)
            continue;
        int (*const initialized)(int *) = dlsym(library, "PMPI_Initialized");
        int (*const finalized)(int *) = dlsym(library, "PMPI_Finalized");
        if (initialized && finalized) {
            int began = 0;
            int ended = 0;
            initialized(&began);
            finalized(&ended);
            state = ended ? TSR_MPI_FINALIZED : began ? TSR_MPI_RUNNING : TSR_MPI_LOADED;
        }
        dlclose(library);
    }
    return state;
}

bool tsr_pmi_is_slurm(void)
{
    /* Hydra's PEs inherit the first if srun has started its proxies. */
    return tsr_launch_variable("PMI_JOBID") && !tsr_launch_variable("MPI_LOCALNRANKS");
}

static void name_part(char name[KEY_ROOM], unsigned round, int pe, const char *key, unsigned part)
{
    unsigned long long hash = 0xcbf29ce484222325; /* FNV-1a */
    for (; *key; key++)
        hash = (hash ^ (unsigned char)*key) * 0x100000001b3;
    snprintf(name, KEY_ROOM, "tsr-%x-%x-%llx-%x", round, (unsigned)pe, hash, part);
}

static void put(unsigned round, const char *key, const void *data, size_t bytes)
{
    const unsigned char *next = data;
    for (unsigned part = 0; part == 0 || bytes > 0; part++) {
        const size_t count = tsr_min(bytes, part_bytes);
        char name[KEY_ROOM];
        char value[2 * PART_MAX + 2] = {count < bytes ? MORE : LAST};
        for (size_t i = 0; i < count; i++)
            snprintf(&value[1 + 2 * i], 3, "%02x", *next++);
        name_part(name, round, self, key, part);
        client->put(name, value);
        bytes -= count;
    }
}

static void *get(unsigned round, int pe, const char *key, size_t *bytes)
{
    unsigned char *data = NULL;
    *bytes = 0;
    for (unsigned part = 0, more = true; more; part++) {
        char name[KEY_ROOM];
        name_part(name, round, pe, key, part);
        char *const value = client->get(pe, name);
        if (!value && part == 0)
            return NULL;
        const size_t digits = value && *value ? strspn(value + 1, "0123456789abcdef") : 0;
        if (!value || (*value != MORE && *value != LAST) || digits % 2 || value[1 + digits])
            tsr_fatal(NULL, "the launcher has damaged what PE %d published as %s.", pe, key);
        data = realloc(data, *bytes + digits / 2 + 1);
        if (!data)
            tsr_fatal(NULL, "out of memory for what PE %d published as %s.", pe, key);
        for (const char *pair = value + 1; *pair; pair += 2)
            data[(*bytes)++] = (unsigned char)strtoul((char[]){pair[0], pair[1], 0}, NULL, 16);
        more = *value == MORE;
        free(value);
    }
    return data;
}

/* Reads ",(first node, nodes, ranks on each)", and returns what follows it, or NULL. */
static const char *read_block(const char *text, long block[3])
{
    if (*text++ != ',')
        return NULL;
    for (int i = 0; i < 3; i++) {
        char *end;
        if (*text != (i ? ',' : '('))
            return NULL;
        block[i] = strtol(text + 1, &end, 10);
        if (end == text + 1 || block[i] < (i > 0) || block[i] > INT_MAX / 2)
            return NULL;
        text = end;
    }
    return *text == ')' ? text + 1 : NULL;
}

/* The blocks of "(vector,(0,2,4),(2,1,3))" repeat until every rank has its node. */
static bool read_mapping(const char *mapping, int *nodes, int size)
{
    static const char head[] = "(vector";
    if (!mapping || strncmp(mapping, head, sizeof head - 1) != 0)
        return false;
    const char *const blocks = mapping + sizeof head - 1;
    const char *next = blocks;
    for (int rank = 0; rank < size; next = *next == ')' ? blocks : next) {
        long block[3];
        if (!(next = read_block(next, block)))
            return false;
        for (long i = 0; i < block[1] * block[2] && rank < size; i++)
            nodes[rank++] = (int)(block[0] + i / block[2]);
    }
    return true;
}

/* A launcher gives no mapping if it is too irregular for one value. This marks the own node. */
static void compare_hosts(int *nodes, int size)
{
    char own[HOST_NAME_MAX + 1] = "";
    gethostname(own, sizeof own - 1);
    put(0, "host", own, strlen(own) + 1);
    client->barrier();
    for (int pe = 0; pe < size; pe++) {
        size_t bytes;
        char *const host = get(0, pe, "host", &bytes);
        if (!host)
            tsr_fatal(NULL, "the launcher does not say where PE %d is.", pe);
        nodes[pe] = bytes == strlen(own) + 1 && memcmp(host, own, bytes) == 0;
        free(host);
    }
}

static void connect_to_launcher(tsr_placement_t *placement, tsr_manner_t *manner)
{
    const size_t length = client->connect(placement);
    if (placement->rank < 0 || placement->rank >= placement->size || length < 3)
        tsr_fatal(NULL,
                  "the launcher gives rank %d of %d, and values of %zu characters.\n"
                  "Check the variables PMI_RANK and PMI_SIZE.",
                  placement->rank, placement->size, length);
    self = placement->rank;
    part_bytes = tsr_min((length - 1) / 2, PART_MAX);
    *manner = (tsr_manner_t){.kills = true, .ignores_death = true};

    int *const nodes = tsr_calloc((size_t)placement->size, sizeof *nodes);
    char *const mapping = client->get(-1, TSR_PMI_MAPPING);
    if (!read_mapping(mapping, nodes, placement->size))
        compare_hosts(nodes, placement->size);
    size_t count = 0;
    for (int pe = 0; pe < placement->size; pe++)
        count += nodes[pe] == nodes[self];
    placement->local_ranks = tsr_calloc(count, sizeof(int));
    for (int pe = 0; pe < placement->size; pe++)
        if (nodes[pe] == nodes[self])
            placement->local_ranks[placement->local_count++] = pe;
    free(mapping);
    free(nodes);
}

static void wire_up(void)
{
    client->barrier();
}

static void *pass_barrier(void *passed)
{
    client->barrier();
    atomic_store((atomic_bool *)passed, true);
    tsr_wake(self);
    return NULL;
}

static void leave(void)
{
    atomic_bool passed = false;
    const pthread_t thread = tsr_thread_start("tessera-pmi", pass_barrier, &passed);
    for (tsr_wait_t wait = {0}; !atomic_load(&passed);)
        tsr_wait_step(&wait);
    pthread_join(thread, NULL);
}

static void disconnect(bool for_all)
{
    client->disconnect(for_all);
}

/* Hydra exits on this request, whatever output is still on its way. */
static void abort_job(int status, const char *reason)
{
    poll(NULL, 0, OUTPUT_TIME);
    client->abort(status, reason);
}

/* A socket is served by our own PMI-1, which MPICH can share, unless something in the process has
 * chosen libpmi2. Slurm takes both, but not from one task. */
const tsr_protocol_t *tsr_pmi_protocol(void)
{
    static const tsr_protocol_t protocol = {.connect = connect_to_launcher,
                                            .put = put,
                                            .get = get,
                                            .wire_up = wire_up,
                                            .leave = leave,
                                            .disconnect = disconnect,
                                            .abort = abort_job};
    const bool socket = tsr_launch_variable("PMI_FD") != NULL;
    if (!socket || tsr_pmi_is_slurm())
        client = tsr_pmi2_client(!socket);
    if (socket && !client)
        client = &tsr_pmi1_client;
    return client ? &protocol : NULL;
}
