/* Each of oshrun's output files has a thread that reads the PEs' pipes and writes with blocking
 * calls. A slow reader so slows the PEs, costs no memory, and never delays the control of the job.
 * When stdout and stderr are one file they share a thread, or their lines could mix. */
#include "oshmem/tools/oshrun/job/output.h"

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
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum {
    CHUNK = 1 << 16,
    ROOMY_PIPE = 1 << 20,
    MAX_HELD = 64 << 20, /* for all unfinished lines together; past it, a line goes out in parts */
    PROMPT_MS = 100,     /* how long a terminal waits for the end of a line */
    OSHRUN = -1,         /* in place of a PE's number */
};

struct stream {
    atomic_int fd; /* -1 once closed; output_make_room reads it from the main thread */
    int pe;
    int target;            /* STDOUT_FILENO or STDERR_FILENO */
    struct evbuffer *held; /* an unfinished line */
    long held_since;
    int file; /* its own copy, or -1 */
};

struct sink {
    int fd;
    atomic_int error; /* of the write that failed */
    int own;          /* takes oshrun's messages; closing it ends the thread */
    bool terminal;
    struct stream *streams; /* oshrun's own is the last, so that it speaks after the PEs */
    size_t count;
    size_t held;
    const struct stream *mid_line; /* whose line the file ends in, if any */
    struct evbuffer *ready;
    pthread_t thread;
};

static struct sink sinks[2];
static size_t sink_count;
static struct output_policy policy;
static bool tag_lines;
static int pe_count;
static atomic_int file_error;

static long now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static void write_ready(struct sink *sink)
{
    while (evbuffer_get_length(sink->ready) > 0 && !sink->error) {
        if (evbuffer_write(sink->ready, sink->fd) >= 0 || errno == EINTR)
            continue;
        if (errno == EAGAIN) /* whoever shares the file has made it non-blocking */
            poll(&(struct pollfd){.fd = sink->fd, .events = POLLOUT}, 1, -1);
        else
            sink->error = errno;
    }
}

static const char *name_of(int target)
{
    return target == STDOUT_FILENO ? "stdout" : "stderr";
}

static void add_tag(struct sink *sink, const struct stream *stream)
{
    char date[32];
    if (policy.timestamp && ctime_r(&(time_t){time(NULL)}, date))
        evbuffer_add(sink->ready, date, strcspn(date, "\n"));
    if (policy.tag)
        evbuffer_add_printf(sink->ready, "[1,%d]", stream->pe);
    evbuffer_add_printf(sink->ready, "<%s>:", name_of(stream->target));
}

/* Queues what the stream holds and then `text`. With tags, `text` is at most one line. */
static void release(struct sink *sink, struct stream *stream, const char *text, size_t length)
{
    size_t held = evbuffer_get_length(stream->held);
    if (held + length == 0)
        return;
    const struct stream *open = sink->mid_line;
    bool continues = open == stream || (open && !tag_lines && open->pe == stream->pe);
    if (open && !continues)
        evbuffer_add(sink->ready, "\n", 1);
    if (tag_lines && !continues && stream->pe != OSHRUN)
        add_tag(sink, stream);
    evbuffer_add_buffer(sink->ready, stream->held);
    evbuffer_add(sink->ready, text, length);
    sink->held -= held;
    sink->mid_line = length > 0 && text[length - 1] == '\n' ? NULL : stream;
}

static void close_stream(struct sink *sink, struct stream *stream)
{
    release(sink, stream, "", 0);
    int fd = atomic_exchange(&stream->fd, -1);
    if (fd >= 0)
        close(fd);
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

/* Waits for output and passes it on. Returns whether there was any. */
static bool carry(struct sink *sink, struct pollfd *polls, int wait_ms)
{
    for (size_t i = 0; i < sink->count; i++)
        polls[i] = (struct pollfd){.fd = sink->streams[i].fd, .events = POLLIN};
    int ready = poll(polls, sink->count, wait_ms);
    for (size_t i = 0; i < sink->count; i++) {
        struct stream *stream = &sink->streams[i];
        if (polls[i].revents)
            read_stream(sink, stream);
        /* A person must see a prompt or a progress bar before its line ends. */
        if (sink->terminal && sink->held > 0 && now_ms() - stream->held_since >= PROMPT_MS)
            release(sink, stream, "", 0);
        write_ready(sink);
    }
    return ready != 0;
}

static void *run_sink(void *argument)
{
    struct sink *sink = argument;
    struct pollfd *polls = must(calloc(sink->count, sizeof *polls));
    while (!sink->error && sink->streams[sink->count - 1].fd >= 0)
        carry(sink, polls, sink->terminal && sink->held > 0 ? PROMPT_MS / 2 : -1);
    /* The job is over. Do not wait for the pipes to close: a stranger may have been handed one. */
    while (!sink->error && carry(sink, polls, 0))
        continue;
    /* After an error this gives the PEs SIGPIPE, as if they wrote to the file themselves. */
    for (size_t i = 0; i < sink->count; i++)
        close_stream(sink, &sink->streams[i]);
    write_ready(sink);
    free(polls);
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
    atomic_init(&stream->fd, ends[0]);
    stream->pe = pe;
    stream->target = target;
    stream->held = must(evbuffer_new());
    stream->file = policy.folder && pe != OSHRUN ? open_file(pe, target) : -1;
    return ends[1];
}

static struct sink *error_sink(void)
{
    return &sinks[sink_count - 1];
}

void output_prepare(int pes, const struct output_policy *chosen)
{
    struct stat out;
    struct stat err;
    bool one_file = fstat(STDOUT_FILENO, &out) == 0 && fstat(STDERR_FILENO, &err) == 0 &&
                    out.st_dev == err.st_dev && out.st_ino == err.st_ino;
    sink_count = one_file ? 1 : 2;
    policy = *chosen;
    tag_lines = policy.tag || policy.timestamp;
    pe_count = pes;
    for (size_t i = 0; i < sink_count; i++) {
        sinks[i].fd = i == 0 ? STDOUT_FILENO : STDERR_FILENO;
        sinks[i].terminal = isatty(sinks[i].fd);
        sinks[i].streams = must(calloc(2 * (size_t)pes + 1, sizeof(struct stream)));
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
        sinks[i].own = add_stream(&sinks[i], OSHRUN, sinks[i].fd);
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
        for (size_t j = 0; j < sinks[i].count; j++)
            if (sinks[i].streams[j].target == STDOUT_FILENO)
                fcntl(sinks[i].streams[j].fd, F_SETPIPE_SZ, ROOMY_PIPE);
}

bool output_is_closed(void)
{
    return sinks[0].error || error_sink()->error;
}

bool output_finish(void)
{
    bool whole = true;
    for (size_t i = 0; i < sink_count; i++) {
        close(sinks[i].own);
        pthread_join(sinks[i].thread, NULL);
        if (sinks[i].error && sinks[i].error != EPIPE) {
            (void)fprintf(stderr, "oshrun: cannot write the job's output: %s.\n",
                          strerror(sinks[i].error));
            whole = false;
        }
    }
    if (file_error)
        (void)fprintf(stderr, "oshrun: cannot write the job's output in %s: %s.\n", policy.folder,
                      strerror(file_error));
    return whole && !file_error;
}
