#include "opal/process/maps.h"

#include "opal/process/mapping.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

typedef struct reader {
    int fd;
    long at, end;
    char buffer[1024];
} reader_t;

/* The C library's open, read and close are cancellation points, and fork and madvise are not. */
static bool read_line(reader_t *reader, char *line, size_t room)
{
    for (size_t length = 0;;) {
        if (reader->at == reader->end) {
            reader->at = 0;
            reader->end = TEMP_FAILURE_RETRY(
                syscall(SYS_read, reader->fd, reader->buffer, sizeof reader->buffer));
            if (reader->end <= 0)
                return false;
        }
        const char next = reader->buffer[reader->at++];
        line[length] = '\0';
        if (next == '\n')
            return true;
        if (length + 1 < room)
            line[length++] = next;
    }
}

bool tsr_maps_each(const char *base, size_t size, tsr_mapping_visit_t *visit, void *argument)
{
    reader_t reader = {
        .fd = (int)syscall(SYS_openat, AT_FDCWD, "/proc/thread-self/maps", O_RDONLY | O_CLOEXEC)};
    if (reader.fd < 0)
        return false;
    const uintptr_t limit = (uintptr_t)base + size;
    char line[128] = "";
    /* "start-end rwxs offset device inode name" */
    for (uintptr_t done = (uintptr_t)base; done < limit && read_line(&reader, line, sizeof line);) {
        char *rest;
        const uintptr_t start = tsr_max(strtoul(line, &rest, 16), done);
        const uintptr_t end = tsr_min(strtoul(rest + 1, &rest, 16), limit);
        if (start >= limit)
            break;
        if (start >= end)
            continue;
        const int protection = (rest[1] == 'r' ? PROT_READ : 0) |
                               (rest[2] == 'w' ? PROT_WRITE : 0) | (rest[3] == 'x' ? PROT_EXEC : 0);
        const bool ours = rest[4] == 's' && strstr(rest, "memfd:" TSR_FILE_PREFIX);
        visit(&(tsr_mapping_t){(char *)start, end - start, protection, ours}, argument);
        done = end;
    }
    syscall(SYS_close, reader.fd);
    return true;
}
