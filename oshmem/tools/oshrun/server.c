/* The upcalls run in PMIx's thread. They only write a notice to a pipe, before the PE gets its
 * answer, so the job's state belongs to the main thread alone. */
#include "server.h"

#include "binding.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pmix.h>
#include <pmix_server.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

static pmix_nspace_t job_name;
static int notices[2];

static void check(pmix_status_t status, const char *action)
{
    if (status != PMIX_SUCCESS && status != PMIX_OPERATION_SUCCEEDED)
        die(1,
            "PMIx cannot %s: %s. It needs a loopback interface that is up; check also any "
            "PMIX_MCA_ variables.",
            action, PMIx_Error_string(status));
}

static pmix_status_t post(enum notice_kind kind, const pmix_proc_t *from, int status)
{
    struct notice notice = {kind, (int)from->rank, status};
    return write(notices[1], &notice, sizeof notice) < 0 ? PMIX_ERROR : PMIX_OPERATION_SUCCEEDED;
}

static pmix_status_t on_abort(const pmix_proc_t *from, void *object, int status, const char *text,
                              pmix_proc_t *targets, size_t target_count, pmix_op_cbfunc_t done,
                              void *done_data)
{
    (void)object, (void)targets, (void)target_count, (void)done, (void)done_data;
    if (text && strcmp(text, "shmem_global_exit") == 0)
        return post(NOTICE_GLOBAL_EXIT, from, status);
    return post(text && strcmp(text, "error") == 0 ? NOTICE_ERROR : NOTICE_ABORT, from, status);
}

static pmix_status_t on_job_control(const pmix_proc_t *from, const pmix_proc_t *targets,
                                    size_t target_count, const pmix_info_t *directives,
                                    size_t directive_count, pmix_info_cbfunc_t done,
                                    void *done_data)
{
    (void)targets, (void)target_count, (void)done, (void)done_data;
    for (size_t i = 0; i < directive_count; i++)
        if (PMIX_CHECK_KEY(&directives[i], "tessera.active"))
            return post(PMIX_INFO_TRUE(&directives[i]) ? NOTICE_ACTIVE : NOTICE_INACTIVE, from, 0);
    return PMIX_ERR_NOT_SUPPORTED;
}

/* When oshrun is itself a task of some launcher, that one's server must not get our PEs. */
static void forget_outer_server(void)
{
    static const char *const outer[] = {
        "PMIX_SERVER_",     "PMIX_NAMESPACE=",     "PMIX_RANK=",     "PMIX_ID=", "PMIX_DSTORE_",
        "PMIX_GDS_MODULE=", "PMIX_SECURITY_MODE=", "PMIX_HOSTNAME=", NULL};
    struct words names = {0};
    for (char **variable = environ; *variable; variable++)
        if (starts_with_any(*variable, outer))
            words_add(&names, "%.*s", (int)strcspn(*variable, "="), *variable);
    for (size_t i = 0; i < names.count; i++)
        unsetenv(names.word[i]);
    words_free(&names);
}

static void start_library(const char *host)
{
    static pmix_server_module_t upcalls = {.abort = on_abort, .job_control = on_job_control};
    /* The other data stores are slower to start, and keep files that SIGKILL would leave. */
    setenv("PMIX_MCA_gds", "hash", 1);

    /* Given no topology, PMIx would discover its own, with every PCI device. It keeps ours. */
    static char source[] = "hwloc";
    static pmix_topology_t topology = {.source = source};
    topology.topology = binding_topology();
    pmix_info_t info[2] = {
        {.key = PMIX_TOPOLOGY2, .value = {.type = PMIX_TOPO, .data.topo = &topology}}};
    PMIX_INFO_LOAD(&info[1], PMIX_HOSTNAME, host, PMIX_STRING);
    check(PMIx_server_init(&upcalls, info, COUNT_OF(info)), "start its server");
    PMIX_INFO_DESTRUCT(&info[1]);
}

/* PMIx derives the job's size and each PE's neighbours from the two maps. */
static void register_job(const char *host, int pes)
{
    /* The server takes a client's word for its user, so the name must be hard to guess. */
    unsigned long long secret[2];
    if (getentropy(secret, sizeof secret) != 0)
        die(1, "cannot get random bytes for the job's name: %s.", strerror(errno));
    (void)snprintf(job_name, sizeof job_name, "oshrun-%016llx%016llx", secret[0], secret[1]);

    struct words ranks = {0};
    for (int pe = 0; pe < pes; pe++)
        words_add(&ranks, "%d", pe);
    char *rank_list = words_join(&ranks, ',');
    char *node_map = NULL;
    char *process_map = NULL;
    check(PMIx_generate_regex(host, &node_map), "describe this host");
    check(PMIx_generate_ppn(rank_list, &process_map), "describe the PEs");

    uint32_t size = (uint32_t)pes;
    pmix_info_t info[3] = {0};
    PMIX_INFO_LOAD(&info[0], PMIX_NODE_MAP, node_map, PMIX_REGEX);
    PMIX_INFO_LOAD(&info[1], PMIX_PROC_MAP, process_map, PMIX_REGEX);
    PMIX_INFO_LOAD(&info[2], PMIX_UNIV_SIZE, &size, PMIX_UINT32);
    check(PMIx_server_register_nspace(job_name, pes, info, COUNT_OF(info), NULL, NULL),
          "register the job");
    for (size_t i = 0; i < COUNT_OF(info); i++)
        PMIX_INFO_DESTRUCT(&info[i]);
    free(process_map);
    free(node_map);
    free(rank_list);
    words_free(&ranks);
}

static pmix_proc_t process_of(int pe)
{
    pmix_proc_t process;
    PMIX_LOAD_PROCID(&process, job_name, (pmix_rank_t)pe);
    return process;
}

int server_start(int pes)
{
    char host[HOST_NAME_MAX + 1];
    if (gethostname(host, sizeof host) != 0 || pipe2(notices, O_CLOEXEC) != 0 ||
        fcntl(notices[0], F_SETFL, O_NONBLOCK) != 0)
        die(1, "cannot prepare the PMIx server: %s.", strerror(errno));
    forget_outer_server();
    start_library(host);
    register_job(host, pes);
    for (int pe = 0; pe < pes; pe++) {
        pmix_proc_t process = process_of(pe);
        check(PMIx_server_register_client(&process, geteuid(), getegid(), NULL, NULL, NULL),
              "register a PE");
    }
    return notices[0];
}

void server_describe(int pe, struct words *environment)
{
    pmix_proc_t process = process_of(pe);
    struct words added = {0};
    check(PMIx_server_setup_fork(&process, &added.word), "prepare a PE");
    for (; added.word[added.count]; added.count++)
        words_set(environment, added.word[added.count]);
    words_free(&added);
}

bool server_next_notice(struct notice *notice)
{
    return read(notices[0], notice, sizeof *notice) == (ssize_t)sizeof *notice;
}

/* This removes the files that clients, such as Open MPI, asked the server to remove. The server
 * has none of its own, and PMIx_server_finalize hangs once a client has been refused. */
void server_stop(void)
{
    PMIx_server_deregister_nspace(job_name, NULL, NULL);
}
