/* Passes the segments' files around a node.
 *
 * Each PE sends its files to the leader, which sends everyone's to each. They go over an abstract
 * Unix socket, which leaves no file behind and, unlike /proc/PID/fd, works for processes that are
 * not dumpable. Any user can connect to one, so both ends check who the other is, and the leader
 * waits for no connection, and reads none whose first message lacks the secret that it published.
 */
#include "sm.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#define KEY "spml.sm.socket"

enum {
    BATCH = 32,
    STRAYS_MAX = 4096
};

typedef struct invitation {
    uint64_t secret[2];
    socklen_t length;
    struct sockaddr_un address;
} invitation_t;

typedef struct member {
    uint64_t secret[2];
    int pe;
    int file_count;
    int files[TSR_SM_FILES_MAX]; /* descriptors of the process that holds this record */
    uint64_t executable;
    tsr_symm_t inbox;
    tsr_sm_extent_t segments[TSR_SEGMENTS_MAX];
} member_t;

typedef union control {
    struct cmsghdr header;
    char space[CMSG_SPACE(sizeof(int) * BATCH * TSR_SM_FILES_MAX)];
} control_t;

static int listener = -1;
static invitation_t invitation;

static void require(bool success, const char *action)
{
    if (success)
        return;
    const int error = errno;
    const char *remedy = "Another PE of this node may have ended.";
    if (error == EMFILE || error == ENFILE)
        remedy = "Raise `ulimit -n`.";
    else if (error == ENOMEM)
        remedy = "Raise `ulimit -v`, or lower SHMEM_SYMMETRIC_SIZE.";
    else if (error == ECONNREFUSED || error == EACCES)
        remedy = "A node's PEs must share a user and a network namespace; if they cannot, use "
                 "--mca spml ucx.";
    tsr_fatal("spml/sm", "cannot %s: %s.\n%s", action, strerror(error), remedy);
}

static int new_socket(void)
{
    const int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    require(fd >= 0, "make a socket");
    return fd;
}

static bool same_user(int connection)
{
    struct ucred peer;
    socklen_t length = sizeof peer;
    const bool same = getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &length) == 0 &&
                      peer.uid == geteuid();
    errno = EACCES;
    return same;
}

void tsr_sm_listen(const tsr_sm_domain_t *domain)
{
    if (domain->count == 1 || domain->pes[0] != tsr_job()->pe)
        return;
    /* Binding to no name makes the kernel choose a free abstract one. */
    invitation = (invitation_t){.length = sizeof invitation.address, .address = {AF_UNIX, ""}};
    struct sockaddr *const address = (struct sockaddr *)&invitation.address;
    listener = new_socket();
    require(getentropy(invitation.secret, sizeof invitation.secret) == 0 &&
                bind(listener, address, sizeof address->sa_family) == 0 &&
                listen(listener, SOMAXCONN) == 0 &&
                getsockname(listener, address, &invitation.length) == 0,
            "listen for the node's other PEs");
    tsr_publish(KEY, &invitation, sizeof invitation);
}

static void send_members(int connection, member_t *members, int count)
{
    control_t control = {0};
    size_t bytes = 0;
    for (int i = 0; i < count; i++) {
        const size_t own = sizeof(int) * (size_t)members[i].file_count;
        memcpy(CMSG_DATA(&control.header) + bytes, members[i].files, own);
        bytes += own;
    }
    control.header.cmsg_len = CMSG_LEN(bytes);
    control.header.cmsg_level = SOL_SOCKET;
    control.header.cmsg_type = SCM_RIGHTS;
    struct iovec data = {members, sizeof *members * (size_t)count};
    const struct msghdr message = {.msg_iov = &data,
                                   .msg_iovlen = 1,
                                   .msg_control = &control,
                                   .msg_controllen = CMSG_SPACE(bytes)};
    /* A user may have only so many descriptors in transit. */
    while (sendmsg(connection, &message, MSG_NOSIGNAL) < 0) {
        require(errno == EINTR || errno == ETOOMANYREFS, "pass memory to another PE");
        usleep(100);
    }
}

/* Returns how many came, at most `room`. */
static int receive_members(int connection, member_t *members, int room)
{
    control_t control = {0};
    struct iovec data = {members, sizeof *members * (size_t)room};
    struct msghdr message = {.msg_iov = &data,
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof control};
    const ssize_t bytes = TEMP_FAILURE_RETRY(recvmsg(connection, &message, MSG_CMSG_CLOEXEC));
    if (bytes >= 0)
        errno = message.msg_flags & MSG_CTRUNC ? EMFILE : ECONNRESET;
    require(bytes > 0 && !(message.msg_flags & MSG_CTRUNC), "receive another PE's memory");

    const int count = (int)((size_t)bytes / sizeof *members);
    const unsigned char *files = CMSG_DATA(&control.header);
    for (int i = 0; i < count; i++) {
        const size_t own = sizeof(int) * (size_t)members[i].file_count;
        memcpy(members[i].files, files, own);
        files += own;
    }
    return count;
}

static void describe_self(member_t *self, const void *inbox)
{
    memset(self, 0, sizeof *self);
    self->pe = tsr_job()->pe;
    self->executable = tsr_executable_id();
    tsr_symm_find(inbox, 1, &self->inbox);
    for (int i = 0; i < TSR_SEGMENTS_MAX; i++) {
        const tsr_segment_t *const segment = tsr_segment(i);
        self->segments[i].file = -1;
        if (!segment || segment->fd < 0)
            continue;
        int file = 0;
        while (file < self->file_count && self->files[file] != segment->fd)
            file++;
        if (file == TSR_SM_FILES_MAX)
            continue;
        if (file == self->file_count)
            self->files[self->file_count++] = segment->fd;
        self->segments[i].file = file;
        self->segments[i].offset = segment->offset;
        self->segments[i].size = segment->size;
    }
}

/* Maps what a member offers, and closes its files. */
static void map_member(const member_t *member, void **inboxes)
{
    const int shared =
        member->executable == tsr_executable_id() ? TSR_SEGMENTS_MAX : TSR_SEGMENT_STATIC;
    for (int file = 0; file < member->file_count; file++) {
        if (member->pe != tsr_job()->pe)
            require(tsr_sm_map(member->pe, member->files[file], file, member->segments, shared),
                    "map another PE's memory");
        close(member->files[file]);
    }
    inboxes[member->pe] = tsr_symm_ptr(member->inbox, member->pe);
}

/* Looks without taking: a stranger's descriptors are never received. */
static bool is_invited(int connection)
{
    member_t member;
    return recv(connection, &member, sizeof member, MSG_PEEK | MSG_TRUNC | MSG_DONTWAIT) ==
               (ssize_t)sizeof member &&
           memcmp(member.secret, invitation.secret, sizeof member.secret) == 0;
}

/* Takes the connection at `index` out of a list. */
static int take(struct pollfd *list, int *count, int index)
{
    const int connection = list[index].fd;
    memmove(list + index, list + index + 1, sizeof *list * (size_t)(--*count - index));
    return connection;
}

/* How many silent connections the leader can keep beside the PEs' own. */
static int room_for_strays(int count)
{
    struct rlimit files;
    getrlimit(RLIMIT_NOFILE, &files);
    const size_t needed = (size_t)count * (1 + TSR_SM_FILES_MAX);
    return (int)tsr_min((tsr_max(files.rlim_cur, needed) - needed) / 4, STRAYS_MAX);
}

/* Fills all but the first entry of both arrays. A PE speaks as soon as it has connected, so if room
 * runs out, the connection that has been silent for longest is the one to go. */
static void gather(int count, member_t *members, int *connections)
{
    const int room = count + room_for_strays(count);
    struct pollfd *const waiting = tsr_calloc((size_t)room, sizeof *waiting);
    int waiting_count = 0;
    waiting[waiting_count++] = (struct pollfd){listener, POLLIN, 0};
    for (int joined = 1; joined < count;) {
        require(TEMP_FAILURE_RETRY(poll(waiting, (nfds_t)waiting_count, -1)) > 0,
                "wait for the node's other PEs");
        int ready = waiting_count - 1;
        while (!waiting[ready].revents)
            ready--;
        if (ready > 0) {
            const int connection = take(waiting, &waiting_count, ready);
            if (!is_invited(connection)) {
                close(connection);
                continue;
            }
            receive_members(connection, &members[joined], 1);
            connections[joined++] = connection;
            continue;
        }
        if (waiting_count == room)
            close(take(waiting, &waiting_count, 1));
        const int connection = (int)TEMP_FAILURE_RETRY(accept4(listener, NULL, NULL, SOCK_CLOEXEC));
        require(connection >= 0, "accept a PE of this node");
        if (same_user(connection))
            waiting[waiting_count++] = (struct pollfd){connection, POLLIN, 0};
        else
            close(connection);
    }
    while (waiting_count > 1)
        close(waiting[--waiting_count].fd);
    free(waiting);
}

static void lead(int count, const member_t *self, void **inboxes)
{
    member_t *const members = tsr_calloc((size_t)count, sizeof *members);
    int *const connections = tsr_calloc((size_t)count, sizeof *connections);
    members[0] = *self;
    gather(count, members, connections);
    close(listener);
    listener = -1;

    for (int i = 1; i < count; i++) {
        for (int first = 0; first < count; first += BATCH)
            send_members(connections[i], members + first,
                         count - first < BATCH ? count - first : BATCH);
        close(connections[i]);
    }
    for (int i = 1; i < count; i++)
        map_member(&members[i], inboxes);
    free(connections);
    free(members);
}

static void follow(const tsr_sm_domain_t *domain, member_t *self, void **inboxes)
{
    invitation_t *const invited = tsr_lookup(domain->pes[0], KEY, NULL);
    const struct sockaddr *const address = (const struct sockaddr *)&invited->address;
    const int connection = new_socket();
    require(TEMP_FAILURE_RETRY(connect(connection, address, invited->length)) == 0 &&
                same_user(connection),
            "reach the node's first PE");
    memcpy(self->secret, invited->secret, sizeof self->secret);
    free(invited);

    send_members(connection, self, 1);
    for (int seen = 0; seen < domain->count;) {
        member_t batch[BATCH];
        const int count = receive_members(connection, batch, BATCH);
        for (int i = 0; i < count; i++)
            map_member(&batch[i], inboxes);
        seen += count;
    }
    close(connection);
}

void tsr_sm_attach(const tsr_sm_domain_t *domain, void *own_inbox, void **inboxes)
{
    inboxes[tsr_job()->pe] = own_inbox;
    if (domain->count == 1)
        return;
    member_t self;
    describe_self(&self, own_inbox);
    tsr_sm_maps_begin(domain->count - 1, self.segments);

    /* For a moment the leader holds three descriptors for each PE. */
    struct rlimit before;
    getrlimit(RLIMIT_NOFILE, &before);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){before.rlim_max, before.rlim_max});
    if (listener >= 0)
        lead(domain->count, &self, inboxes);
    else
        follow(domain, &self, inboxes);
    setrlimit(RLIMIT_NOFILE, &before);
    tsr_sm_maps_end();
}
