/* The upcalls run in PMIx's thread. They only write a notice to a pipe, before the PE gets its
 * answer. So a PE's last notice is there before its exit is. */
#include "oshmem/tools/oshrun/server/service.h"

#include "oshmem/tools/oshrun/cmdline/binding.h"
#include "oshmem/tools/oshrun/server/gate.h"
#include "oshmem/tools/oshrun/server/server.h"

#include <fcntl.h>
#include <limits.h>
#include <pmix.h>
#include <pmix_server.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

static pmix_nspace_t job_name;
static int notices;

static void check(pmix_status_t status, const char *action)
{
    if (status != PMIX_SUCCESS && status != PMIX_OPERATION_SUCCEEDED)
        die(1,
            "PMIx cannot %s: %s. It needs a loopback interface that is up; check also any "
            "PMIX_MCA_ variables, and that ulimit -u and ulimit -v leave room for a thread.",
            action, PMIx_Error_string(status));
}

static pmix_status_t send_notice(const struct notice *notice)
{
    size_t bytes = offsetof(struct notice, text) + notice->text_bytes;
    return write(notices, notice, bytes) < 0 ? PMIX_ERROR : PMIX_OPERATION_SUCCEEDED;
}

static pmix_status_t post(enum notice_kind kind, const pmix_proc_t *from, int status)
{
    return send_notice(&(struct notice){.kind = kind, .pe = (int)from->rank, .status = status});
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

static pmix_status_t on_finalized(const pmix_proc_t *from, void *object, pmix_op_cbfunc_t done,
                                  void *done_data)
{
    (void)object, (void)done, (void)done_data;
    return post(NOTICE_DETACHED, from, 0);
}

static pmix_status_t on_job_control(const pmix_proc_t *from, const pmix_proc_t *targets,
                                    size_t target_count, const pmix_info_t *directives,
                                    size_t directive_count, pmix_info_cbfunc_t done,
                                    void *done_data)
{
    (void)targets, (void)target_count, (void)done, (void)done_data;
    struct notice notice = {.pe = (int)from->rank};
    bool ours = false;
    for (size_t i = 0; i < directive_count; i++) {
        const pmix_info_t *directive = &directives[i];
        const pmix_value_t *value = &directive->value;
        if (PMIX_CHECK_KEY(directive, "tessera.active")) {
            notice.kind = PMIX_INFO_TRUE(directive) ? NOTICE_ACTIVE : NOTICE_INACTIVE;
            ours = true;
        } else if (PMIX_CHECK_KEY(directive, "tessera.process")) {
            notice.process = value->data.integer;
        } else if (PMIX_CHECK_KEY(directive, "tessera.reporter")) {
            notice.reporter = value->data.integer;
        } else if (PMIX_CHECK_KEY(directive, "tessera.hybrid")) {
            notice.hybrid = PMIX_INFO_TRUE(directive);
        } else if (PMIX_CHECK_KEY(directive, "tessera.status") && value->type == PMIX_STRING &&
                   value->data.string) {
            notice.kind = NOTICE_STATUS;
            (void)snprintf(notice.text, sizeof notice.text, "%s", value->data.string);
            notice.text_bytes = strlen(notice.text) + 1;
            ours = true;
        }
    }
    return ours ? send_notice(&notice) : PMIX_ERR_NOT_SUPPORTED;
}

/* PMIx completes a fence of local clients itself. It comes here only once one of them is lost. */
static pmix_status_t on_fence(const pmix_proc_t *members, size_t member_count,
                              const pmix_info_t *info, size_t info_count, char *data, size_t size,
                              pmix_modex_cbfunc_t done, void *done_data)
{
    (void)members, (void)member_count, (void)info, (void)info_count, (void)data, (void)size;
    done(PMIX_ERR_UNREACH, NULL, 0, done_data, NULL, NULL);
    return PMIX_SUCCESS;
}

static void start_library(const char *host)
{
    static pmix_server_module_t upcalls = {.client_finalized = on_finalized,
                                           .abort = on_abort,
                                           .fence_nb = on_fence,
                                           .job_control = on_job_control};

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
static void register_job(const char *host, int pes, const char *scratch)
{
    struct words ranks = {0};
    for (int pe = 0; pe < pes; pe++)
        words_add(&ranks, "%d", pe);
    char *rank_list = words_join(&ranks, ',');
    char *node_map = NULL;
    char *process_map = NULL;
    check(PMIx_generate_regex(host, &node_map), "describe this host");
    check(PMIx_generate_ppn(rank_list, &process_map), "describe the PEs");

    uint32_t size = (uint32_t)pes;
    pmix_info_t info[4] = {0};
    PMIX_INFO_LOAD(&info[0], PMIX_NODE_MAP, node_map, PMIX_REGEX);
    PMIX_INFO_LOAD(&info[1], PMIX_PROC_MAP, process_map, PMIX_REGEX);
    PMIX_INFO_LOAD(&info[2], PMIX_UNIV_SIZE, &size, PMIX_UINT32);
    PMIX_INFO_LOAD(&info[3], PMIX_TMPDIR, scratch, PMIX_STRING);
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

static void describe(int pe, FILE *to)
{
    pmix_proc_t process = process_of(pe);
    struct words added = {0};
    check(PMIx_server_setup_fork(&process, &added.word), "prepare a PE");
    for (; added.word[added.count]; added.count++)
        (void)fprintf(to, "%s%c", added.word[added.count], '\0');
    (void)fputc('\0', to);
    (void)fflush(to);
    words_free(&added);
}

void service_run(int pes, const char *scratch, int control, int notice_fd)
{
    prctl(PR_SET_NAME, "tessera-pmix");
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    notices = notice_fd;
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host);
    /* The server takes a client's word for its user, so the name must be hard to guess. */
    (void)snprintf(job_name, sizeof job_name, "oshrun-%016llx%016llx", random_bits(),
                   random_bits());
    gate_open(job_name, pes);
    start_library(host);
    register_job(host, pes, scratch);
    for (int pe = 0; pe < pes; pe++) {
        pmix_proc_t process = process_of(pe);
        check(PMIx_server_register_client(&process, geteuid(), getegid(), NULL, NULL, NULL),
              "register a PE");
    }
    FILE *runner = must(fdopen(control, "r+"));
    for (int pe = 0; pe < pes; pe++)
        describe(pe, runner);

    /* From here on PMIx could only complain about clients that died, which oshrun reports better.
     */
    dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
    (void)fgetc(runner);
    /* This removes the files that clients, such as Open MPI, asked the server to remove. The server
     * has none of its own, so PMIx_server_finalize would only take time. */
    PMIx_server_deregister_nspace(job_name, NULL, NULL);
    _exit(0);
}
