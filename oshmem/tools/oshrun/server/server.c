/* The server has a process of its own because PMIx 4.2 can crash when several clients die during a
 * fence, and hang after it refuses one. Neither may cost the job its output, status or clean-up. */
#include "oshmem/tools/oshrun/server/server.h"

#include "oshmem/tools/oshrun/server/service.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    STOP_MS = 300
};

static pid_t service;
static FILE *control; /* NULL once the server is stopped */
static int notices[2];
static char *scratch;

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

int server_start(int pes)
{
    forget_outer_server();
    /* The other data stores are slower to start, and keep files that SIGKILL would leave. */
    setenv("PMIX_MCA_gds", "hash", 1);
    /* A job on one node needs neither compression nor a long cache of events, and each would cost
     * every PE 100 KiB. */
    setenv("PMIX_MCA_pmix_max_events", "32", 0);
    setenv("PMIX_MCA_pcompress", "^zlib", 1);
    setenv("PMIX_MCA_pcompress_base_silence_warning", "1", 1);
    /* Only a name: Open MPI makes the folder if a hybrid program needs it. */
    const char *parent = getenv("TMPDIR");
    int ends[2];
    if (asprintf(&scratch, "%s/oshrun-%016llx", parent && *parent ? parent : "/tmp",
                 random_bits()) < 0 ||
        pipe2(notices, O_CLOEXEC) != 0 || fcntl(notices[0], F_SETFL, O_NONBLOCK) != 0 ||
        socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        die(1, "cannot prepare the PMIx server: %s.", strerror(errno));
    service = fork();
    if (service < 0)
        die(1, "cannot start the PMIx server: %s. See ulimit -u.", strerror(errno));
    if (service == 0) {
        close(ends[0]);
        service_run(pes, scratch, ends[1], notices[1]);
    }
    close(ends[1]);
    control = must(fdopen(ends[0], "r"));
    return notices[0];
}

void server_describe_next(struct words *environment)
{
    char *variable = NULL;
    size_t size = 0;
    ssize_t length;
    while ((length = getdelim(&variable, &size, '\0', control)) > 1)
        words_set(environment, variable);
    free(variable);
    if (length < 0)
        die(1, "the PMIx server did not start.");
}

bool server_next_notice(struct notice *notice)
{
    const size_t head = offsetof(struct notice, text);
    return read(notices[0], notice, head) == (ssize_t)head &&
           read(notices[0], notice->text, notice->text_bytes) == (ssize_t)notice->text_bytes;
}

bool server_has_failed(pid_t reaped)
{
    return control && reaped == service;
}

void server_stop(void)
{
    if (!control)
        return;
    struct pollfd hangup = {.fd = fileno(control), .events = POLLRDHUP};
    shutdown(hangup.fd, SHUT_WR);
    if (poll(&hangup, 1, STOP_MS) == 0)
        kill(service, SIGKILL);
    (void)fclose(control);
    control = NULL;
}

static int remove_entry(const char *path, const struct stat *file, int kind, struct FTW *place)
{
    (void)file, (void)kind, (void)place;
    (void)remove(path);
    return 0;
}

void server_remove_files(void)
{
    struct stat folder;
    if (lstat(scratch, &folder) == 0 && folder.st_uid == geteuid())
        nftw(scratch, remove_entry, 8, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}
