/* Each of oshrun's output files has a thread that reads the PEs' pipes. A slow reader slows the
 * PEs, costs little memory, and never delays the control of the job. When stdout and stderr are one
 * file they share a thread, or their lines could mix.
 *
 * Lines go out in the order in which they were written. A pipe does not say when its bytes came,
 * but epoll lists pipes in the order in which they became readable. So each pipe is made to hold a
 * single write, and the PE's next one waits until that has been read.
 *
 * A PE whose wait a signal could interrupt makes its pipes large, and enters no collective until
 * they have been read (oshmem/core/runtime/output_order.c). Nothing in a small pipe is therefore
 * from after a barrier that a line in a large one came before, and small pipes are read first. */
#include "oshmem/tools/oshrun/job/output.h"

#include "oshmem/tools/oshrun/job/outlet.h"
#include "oshmem/tools/oshrun/util/util.h"
#include "oshmem/tools/profile/folder.h"

#include <errno.h>
#include <event2/buffer.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum {
    CHUNK = 1 << 16,     /* no less than a page, or the rest of a write would be lost */
    ROOM = 1 << 20,      /* for each PE of a job that is ending, and for lines behind a prompt */
    MAX_HELD = 64 << 20, /* for all unfinished lines together; past it, a line goes out in parts */
    PROMPT_MS = 100,     /* how long a prompt waits for the end of its line */
    ANSWER_MS = 1000,    /* and how long other lines then wait for it */
    OSHRUN = -1,         /* in place of a PE's number */
};

struct stream {
    int fd; /* -1 once closed */
    int pe;
    int target;            /* STDOUT_FILENO or STDERR_FILENO */
    struct evbuffer *held; /* an unfinished line */
    long held_since;
    int file; /* its own copy, or -1 */
};

struct sink {
    struct outlet *outlet;
    int own; /* takes oshrun's messages; closing it ends the thread */
    bool terminal;
    int pipes;                  /* an epoll set */
    struct epoll_event *events; /* room for all of them */
    struct stream *streams;     /* oshrun's own is the last */
    size_t count;
    size_t held;
    const struct stream *mid_line; /* whose line the file ends in, if any */
    struct evbuffer *ready;
    struct evbuffer *behind; /* whole lines that wait for the end of that one */
    long behind_since;
    long next_look; /* at what is held or behind */
    pthread_t thread;
};

static struct sink sinks[2];
static size_t sink_count;
static struct output_policy policy;
static bool tag_lines;
static bool in_order;
static int pe_count;
static int input_pe;
static atomic_int file_error;

static long now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static const char *name_of(int target)
{
    return target == STDOUT_FILENO ? "stdout" : "stderr";
}

static void add_tag(struct evbuffer *to, const struct stream *stream)
{
    char date[32];
    if (policy.timestamp && ctime_r(&(time_t){time(NULL)}, date))
        evbuffer_add(to, date, strcspn(date, "\n"));
    if (policy.tag)
        evbuffer_add_printf(to, "[1,%d]", stream->pe);
    evbuffer_add_printf(to, "<%s>:", name_of(stream->target));
}

static void end_line(struct sink *sink)
{
    if (sink->mid_line)
        evbuffer_add(sink->ready, "\n", 1);
    sink->mid_line = NULL;
    evbuffer_add_buffer(sink->ready, sink->behind);
}

/* Queues what the stream holds and then `text`. With tags, `text` is at most one line. */
static void release(struct sink *sink, struct stream *stream, const char *text, size_t length)
{
    size_t held = evbuffer_get_length(stream->held);
    if (held + length == 0)
        return;
    const struct stream *open = sink->mid_line;
    bool whole = length > 0 && text[length - 1] == '\n';
    bool continues = open == stream || (open && !tag_lines && open->pe == stream->pe);
    /* What was taken for a prompt may be a line that is slow to come. */
    bool waits = open && !continues && whole && !sink->terminal && open->fd >= 0 &&
                 evbuffer_get_length(sink->behind) < ROOM;
    if (waits && evbuffer_get_length(sink->behind) == 0)
        sink->behind_since = now_ms();
    if (!waits && !continues)
        end_line(sink);

    struct evbuffer *to = waits ? sink->behind : sink->ready;
    if (tag_lines && !continues && stream->pe != OSHRUN)
        add_tag(to, stream);
    evbuffer_add_buffer(to, stream->held);
    evbuffer_add(to, text, length);
    sink->held -= held;
    if (!waits)
        sink->mid_line = whole ? NULL : stream;
    if (!sink->mid_line)
        end_line(sink);
}

static void close_stream(struct sink *sink, struct stream *stream)
{
    release(sink, stream, "", 0);
    if (sink->mid_line == stream && evbuffer_get_length(sink->behind) > 0)
        end_line(sink);
    if (stream->fd >= 0) { /* a PE that has yet to exec holds the pipe too */
        epoll_ctl(sink->pipes, EPOLL_CTL_DEL, stream->fd, NULL);
        close(stream->fd);
    }
    stream->fd = -1;
}

static void release_longest(struct sink *sink)
{
    struct stream *longest = sink->streams;
    for (size_t i = 1; i < sink->count; i++)
        if (evbuffer_get_length(sink->streams[i].held) > evbuffer_get_length(longest->held))
            longest = &sink->streams[i];
    release(sink, longest, "", 0);
}

static void write_file(int file, const char *text, size_t length)
{
    for (ssize_t written = 0; length > 0; text += written, length -= (size_t)written)
        if ((written = write(file, text, length)) < 0) {
            file_error = errno;
            return;
        }
}

static void read_stream(struct sink *sink, struct stream *stream)
{
    char chunk[CHUNK];
    ssize_t got = read(stream->fd, chunk, sizeof chunk);
    if (got <= 0) {
        close_stream(sink, stream);
        return;
    }
    if (stream->file >= 0) {
        write_file(stream->file, chunk, (size_t)got);
        if (policy.only_files)
            return;
    }
    const char *text = chunk;
    size_t left = (size_t)got;
    const char *end;
    while ((end = tag_lines ? memchr(text, '\n', left) : memrchr(text, '\n', left))) {
        size_t length = (size_t)(end + 1 - text);
        release(sink, stream, text, length);
        text += length;
        left -= length;
    }
    if (pe_count == 1 && !tag_lines) { /* there is nobody to interleave with */
        release(sink, stream, text, left);
    } else if (left > 0) {
        if (evbuffer_get_length(stream->held) == 0)
            stream->held_since = now_ms();
        evbuffer_add(stream->held, text, left);
        if ((sink->held += left) > MAX_HELD)
            release_longest(sink);
    }
}

/* This also lists the pipe again, at the end, if something is left in it. */
static void watch(const struct sink *sink, struct stream *stream, int operation)
{
    struct epoll_event event = {EPOLLIN | EPOLLET, {.ptr = stream}};
    if (epoll_ctl(sink->pipes, operation, stream->fd, &event) != 0)
        die(1, "cannot watch the PEs' output: %s.", strerror(errno));
}

/* A person must see a prompt or a progress bar before its line ends. So must a program that drives
 * the job, which may be the case while standard input is open and empty. */
static void release_overdue(struct sink *sink)
{
    long now = now_ms();
    if (now < sink->next_look)
        return;
    sink->next_look = now + PROMPT_MS / 2;
    bool driven = poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, 0) == 0;
    for (size_t i = 0; i < sink->count; i++) {
        struct stream *stream = &sink->streams[i];
        if ((sink->terminal || (driven && stream->pe == input_pe)) &&
            now - stream->held_since >= PROMPT_MS)
            release(sink, stream, "", 0);
    }
    if (evbuffer_get_length(sink->behind) > 0 && now - sink->behind_since >= ANSWER_MS)
        end_line(sink);
}

static void read_listed(struct sink *sink, struct epoll_event event)
{
    struct stream *stream = event.data.ptr;
    do
        read_stream(sink, stream);
    while (stream->fd >= 0 && (event.events & EPOLLHUP));
}

/* Passes on what there is, or else waits for some if it may. Returns whether there was any. */
static bool carry(struct sink *sink, bool may_wait)
{
    struct epoll_event *events = sink->events;
    bool timed = sink->held > 0 || evbuffer_get_length(sink->behind) > 0;
    int patience = timed ? PROMPT_MS / 2 : -1;
    int ready = epoll_wait(sink->pipes, events, (int)sink->count, may_wait ? patience : 0);
    int large = 0;
    for (int i = 0; i < ready; i++) {
        const struct stream *stream = events[i].data.ptr;
        /* One read empties a pipe of one page, and the next write lists it. Were it listed here
         * too, the write's own notice could come late and keep an early place for a later line. */
        if (fcntl(stream->fd, F_GETPIPE_SZ) == getpagesize())
            read_listed(sink, events[i]);
        else
            events[large++] = events[i];
    }
    for (int i = 0; i < large; i++) {
        struct stream *stream = events[i].data.ptr;
        read_listed(sink, events[i]);
        if (stream->fd >= 0)
            watch(sink, stream, EPOLL_CTL_MOD);
    }
    if (timed)
        release_overdue(sink);
    outlet_send(sink->outlet, sink->ready);
    return ready != 0;
}

static void *run_sink(void *argument)
{
    struct sink *sink = argument;
    while (!outlet_error(sink->outlet) && sink->streams[sink->count - 1].fd >= 0)
        carry(sink, true);
    /* The job is over. Do not wait for the pipes to close: a stranger may have been handed one. */
    while (!outlet_error(sink->outlet) && carry(sink, false))
        continue;
    /* After an error this gives the PEs SIGPIPE, as if they wrote to the file themselves. */
    for (size_t i = 0; i < sink->count; i++)
        close_stream(sink, &sink->streams[i]);
    outlet_send(sink->outlet, sink->ready);
    outlet_finish(sink->outlet);
    return NULL;
}

/* The layout is Open MPI 4's. */
static int open_file(int pe, int target)
{
    struct words names = {0};
    words_add(&names, "1/rank.%0*d", snprintf(NULL, 0, "%d", pe_count), pe);
    words_add(&names, "%s/%s/%s", policy.folder, names.word[0], name_of(target));
    int file = -1;
    errno = tsr_folder_make(policy.folder, names.word[0]);
    if (errno == 0 || errno == EEXIST)
        file = open(names.word[1], O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (file < 0)
        die(STATUS_USAGE, "cannot write %s: %s.", names.word[1], strerror(errno));
    words_free(&names);
    return file;
}

static int add_stream(struct sink *sink, int pe, int target)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        die(1, "cannot make a pipe for the PEs' output: %s.", strerror(errno));
    struct stream *stream = &sink->streams[sink->count++];
    stream->fd = ends[0];
    stream->pe = pe;
    stream->target = target;
    stream->held = must(evbuffer_new());
    stream->file = policy.folder && pe != OSHRUN ? open_file(pe, target) : -1;
    /* One page, to which no second write is added. Without that, only the order is lost. */
    if (in_order && pe != OSHRUN && fcntl(ends[1], F_SETFL, O_DIRECT) == 0)
        fcntl(ends[1], F_SETPIPE_SZ, 1);
    watch(sink, stream, EPOLL_CTL_ADD);
    return ends[1];
}

static struct sink *error_sink(void)
{
    return &sinks[sink_count - 1];
}

void output_prepare(int pes, int reader, const struct output_policy *chosen)
{
    struct stat out;
    struct stat err;
    bool one_file = fstat(STDOUT_FILENO, &out) == 0 && fstat(STDERR_FILENO, &err) == 0 &&
                    out.st_dev == err.st_dev && out.st_ino == err.st_ino;
    sink_count = one_file ? 1 : 2;
    policy = *chosen;
    tag_lines = policy.tag || policy.timestamp;
    pe_count = pes;
    input_pe = reader;
    /* A single pipe keeps its order by itself. */
    policy.merge |= pes == 1 && one_file && !tag_lines && !policy.folder;
    in_order = !policy.unordered && !policy.only_files && (pes > 1 || (one_file && !policy.merge));
    for (size_t i = 0; i < sink_count; i++) {
        sinks[i].outlet = outlet_open(STDOUT_FILENO + (int)i);
        sinks[i].terminal = isatty(STDOUT_FILENO + (int)i);
        if ((sinks[i].pipes = epoll_create1(EPOLL_CLOEXEC)) < 0)
            die(1, "cannot watch the PEs' output: %s.", strerror(errno));
        sinks[i].behind = must(evbuffer_new());
        sinks[i].streams = must(calloc(2 * (size_t)pes + 1, sizeof(struct stream)));
        sinks[i].events = must(calloc(2 * (size_t)pes + 1, sizeof(struct epoll_event)));
        sinks[i].ready = must(evbuffer_new());
    }
}

void output_connect(int pe, int ends[2])
{
    ends[0] = add_stream(&sinks[0], pe, STDOUT_FILENO);
    ends[1] = policy.merge ? fcntl(ends[0], F_DUPFD_CLOEXEC, 0)
                           : add_stream(error_sink(), pe, STDERR_FILENO);
}

void output_start(void)
{
    for (size_t i = 0; i < sink_count; i++) {
        sinks[i].own = add_stream(&sinks[i], OSHRUN, STDOUT_FILENO + (int)i);
        int error = pthread_create(&sinks[i].thread, NULL, run_sink, &sinks[i]);
        if (error)
            die(1, "cannot start a thread for the PEs' output: %s. See ulimit -u.",
                strerror(error));
    }
}

void output_say(const char *format, ...)
{
    char text[4096];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    dprintf(error_sink()->own, "oshrun: %s\n", text);
}

void output_make_room(void)
{
    for (size_t i = 0; i < sink_count; i++)
        outlet_widen(sinks[i].outlet, (size_t)pe_count * ROOM);
}

bool output_is_closed(void)
{
    return outlet_error(sinks[0].outlet) || outlet_error(error_sink()->outlet);
}

bool output_finish(void)
{
    bool whole = true;
    for (size_t i = 0; i < sink_count; i++) {
        close(sinks[i].own);
        pthread_join(sinks[i].thread, NULL);
        int error = outlet_error(sinks[i].outlet);
        if (error && error != EPIPE) {
            (void)fprintf(stderr, "oshrun: cannot write the job's output: %s.\n", strerror(error));
            whole = false;
        }
    }
    if (file_error)
        (void)fprintf(stderr, "oshrun: cannot write the job's output in %s: %s.\n", policy.folder,
                      strerror(file_error));
    return whole && !file_error;
}
