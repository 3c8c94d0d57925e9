#include "opal/process/mapping.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

size_t tsr_file_limit(void)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_FSIZE, &limit) == 0 ? (size_t)limit.rlim_cur : SIZE_MAX;
}

int tsr_file_create(const char *name, size_t size)
{
    /* Past the limit, ftruncate would raise SIGXFSZ. */
    if (size > tsr_file_limit()) {
        errno = EFBIG;
        return -1;
    }
    const int first = memfd_create(name, MFD_CLOEXEC);
    if (first < 0)
        return -1;
    /* With a standard stream closed, the program's output would land in its own memory. */
    const int fd = ftruncate(first, (off_t)size) == 0 ? fcntl(first, F_DUPFD_CLOEXEC, 3) : -1;
    const int error = errno;
    close(first);
    errno = error;
    return fd;
}

static bool transfer(long call, int fd, const void *data, size_t bytes, size_t offset)
{
    for (size_t done = 0; done < bytes;) {
        const long moved =
            syscall(call, fd, (const char *)data + done, bytes - done, offset + done);
        if (moved > 0)
            done += (size_t)moved;
        else if (moved == 0 || errno != EINTR)
            return false;
    }
    return true;
}

bool tsr_file_write(int fd, const void *data, size_t bytes, size_t offset)
{
    return transfer(SYS_pwrite64, fd, data, bytes, offset);
}

bool tsr_file_read(int fd, void *data, size_t bytes, size_t offset)
{
    return transfer(SYS_pread64, fd, data, bytes, offset);
}

__attribute__((no_sanitize_address)) void tsr_copy_unchecked(char *dest, const char *source,
                                                             size_t size)
{
    for (size_t i = 0; i < size / sizeof(uint64_t); i++) {
        const uint64_t word = ((const volatile uint64_t *)source)[i];
        if (word)
            ((uint64_t *)dest)[i] = word;
    }
}

static char *reserve(size_t size)
{
    void *const area =
        mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return area == MAP_FAILED ? NULL : area;
}

bool tsr_file_restat(int fd, const struct stat *earlier, struct stat *now)
{
    return fstat(fd, now) == 0 && now->st_ino == earlier->st_ino && now->st_dev == earlier->st_dev;
}

char *tsr_file_map(int fd, size_t offset, size_t size, size_t alignment)
{
    char *const area = reserve(size + alignment);
    if (!area)
        return NULL;
    const size_t before = tsr_round_up((uintptr_t)area, alignment) - (uintptr_t)area;
    char *const base = area + before;
    if (before)
        munmap(area, before);
    munmap(base + size, alignment - before);
    if (mmap(base, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, fd, (off_t)offset) ==
        MAP_FAILED)
        return NULL;
    return base;
}

bool tsr_address_space_fits(size_t size)
{
    char *const area = reserve(size);
    if (area)
        munmap(area, size);
    return area != NULL;
}
