/* Each PE has a socket of its own, so nobody else can connect. A request is a line of NAME=VALUE
 * words, and has one line for an answer: see Flux's RFC 13. */
#include "oshmem/tools/oshrun/server/pmi.h"

#include "oshmem/tools/oshrun/job/output.h"

#include <errno.h>
#include <event2/buffer.h>
#include <event2/event.h>
#include <search.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    VALUE_MAX = 1024,
    LINE_MAX_BYTES = 4096
};

struct client {
    struct event *readable;
    struct evbuffer *input;
    int fd;
    bool active;
    bool in_barrier;
};

static struct {
    struct event_base *loop;
    void (*on_abort)(int pe, int status);
    void (*on_wait)(void);
    struct client *clients;
    int pes;
    int arrived;
    void *store; /* a tree of texts, each a key with its value behind it */
    unsigned long long name;
} pmi;

/* A client waits for each answer, so there is room for it. */
__attribute__((format(printf, 2, 3))) static void answer(const struct client *client,
                                                         const char *format, ...)
{
    char line[LINE_MAX_BYTES];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    send(client->fd, line, strlen(line), MSG_NOSIGNAL | MSG_DONTWAIT);
}

static const char *field(const struct words *request, const char *prefix)
{
    for (size_t i = 0; i < request->count; i++)
        if (starts_with(request->word[i], prefix))
            return request->word[i] + strlen(prefix);
    return "";
}

static int compare_keys(const void *a, const void *b)
{
    return strcmp(a, b);
}

static void put(const char *key, const char *value)
{
    char *entry = must(malloc(strlen(key) + strlen(value) + 2));
    stpcpy(stpcpy(entry, key) + 1, value);
    char **place = must(tsearch(entry, &pmi.store, compare_keys));
    if (*place != entry)
        free(*place);
    *place = entry;
}

static void get(const struct client *client, const char *key)
{
    char *const *place = tfind(key, &pmi.store, compare_keys);
    if (place)
        answer(client, "cmd=get_result rc=0 msg=success value=%s\n", *place + strlen(key) + 1);
    else
        answer(client, "cmd=get_result rc=-1 msg=key_not_found value=unknown\n");
}

static void enter_barrier(struct client *client)
{
    pmi.arrived += !client->in_barrier;
    client->in_barrier = true;
    if (pmi.arrived < pmi.pes) {
        pmi.on_wait();
        return;
    }
    pmi.arrived = 0;
    for (int pe = 0; pe < pmi.pes; pe++) {
        pmi.clients[pe].in_barrier = false;
        answer(&pmi.clients[pe], "cmd=barrier_out\n");
    }
}

/* Returns false for what is not served: PMI-2, spawning and the name service. */
static bool serve(struct client *client, const struct words *request)
{
    const char *command = field(request, "cmd=");
    if (strcmp(command, "init") == 0) {
        client->active = strcmp(field(request, "pmi_version="), "1") == 0;
        answer(client, "cmd=response_to_init pmi_version=1 pmi_subversion=1 rc=%d\n",
               client->active ? 0 : -1);
    } else if (strcmp(command, "get_maxes") == 0) {
        answer(client, "cmd=maxes kvsname_max=256 keylen_max=64 vallen_max=%d\n", VALUE_MAX);
    } else if (strcmp(command, "get_appnum") == 0) {
        answer(client, "cmd=appnum appnum=0\n");
    } else if (strcmp(command, "get_universe_size") == 0) {
        answer(client, "cmd=universe_size size=%d\n", pmi.pes);
    } else if (strcmp(command, "get_my_kvsname") == 0) {
        answer(client, "cmd=my_kvsname kvsname=oshrun_%016llx\n", pmi.name);
    } else if (strcmp(command, "put") == 0) {
        bool fits = strlen(field(request, "value=")) <= VALUE_MAX;
        if (fits)
            put(field(request, "key="), field(request, "value="));
        answer(client, "cmd=put_result %s\n", fits ? "rc=0 msg=success" : "rc=-1 msg=too_long");
    } else if (strcmp(command, "get") == 0) {
        get(client, field(request, "key="));
    } else if (strcmp(command, "barrier_in") == 0) {
        enter_barrier(client);
    } else if (strcmp(command, "finalize") == 0) {
        client->active = false;
        answer(client, "cmd=finalize_ack\n");
    } else if (strcmp(command, "abort") == 0) {
        pmi.on_abort((int)(client - pmi.clients),
                     (int)strtol(field(request, "exitcode="), NULL, 10));
    } else {
        output_say("PE %d has made the PMI request \"%.40s\", which is not served. For MPICH's "
                   "spawning or name service, use --launcher mpiexec.",
                   (int)(client - pmi.clients), request->count ? request->word[0] : "");
        return false;
    }
    return true;
}

/* Hanging up makes the MPI library report the call that failed. */
static void on_readable(evutil_socket_t fd, short what, void *argument)
{
    (void)what;
    struct client *client = argument;
    bool open = evbuffer_read(client->input, fd, LINE_MAX_BYTES) > 0;
    for (char *line; open && (line = evbuffer_readln(client->input, NULL, EVBUFFER_EOL_LF));) {
        struct words request = {0};
        words_split(&request, line, " ");
        open = serve(client, &request);
        words_free(&request);
        free(line);
    }
    if (!open || evbuffer_get_length(client->input) > LINE_MAX_BYTES) {
        event_del(client->readable);
        shutdown(fd, SHUT_RDWR);
    }
}

void pmi_start(struct event_base *loop, int pes, void (*on_abort)(int pe, int status),
               void (*on_wait)(void))
{
    pmi.loop = loop;
    pmi.on_abort = on_abort;
    pmi.on_wait = on_wait;
    pmi.clients = must(calloc((size_t)pes, sizeof *pmi.clients));
    pmi.pes = pes;
    pmi.name = random_bits();
    char mapping[32];
    (void)snprintf(mapping, sizeof mapping, "(vector,(0,1,%d))", pes);
    put("PMI_process_mapping", mapping);
}

int pmi_connect(int pe, struct words *environment)
{
    int ends[2];
    struct stat file;
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0 || fstat(ends[1], &file) != 0)
        die(1, "cannot make PE %d's PMI socket: %s.", pe, strerror(errno));
    struct client *client = &pmi.clients[pe];
    client->fd = ends[0];
    client->input = must(evbuffer_new());
    client->readable =
        must(event_new(pmi.loop, ends[0], EV_READ | EV_PERSIST, on_readable, client));
    event_add(client->readable, NULL);

    struct words settings = {0};
    words_add(&settings, "PMI_FD=%d", ends[1]);
    words_add(&settings, "PMI_RANK=%d", pe);
    words_add(&settings, "PMI_SIZE=%d", pmi.pes);
    words_add(&settings, "TESSERA_PMI_TAKEN=%llu", (unsigned long long)file.st_ino);
    for (size_t i = 0; i < settings.count; i++)
        words_set(environment, settings.word[i]);
    words_free(&settings);
    return ends[1];
}

bool pmi_is_active(int pe)
{
    return pmi.clients[pe].active;
}

bool pmi_is_waiting(void)
{
    return pmi.arrived > 0;
}
