/* The local end of a transfer: any readable source and any writable destination must work, whatever
 * has happened to the address before. */
#include "checks.h"
#include "harness.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define BYTES (512 * KIB)

typedef struct remote {
    uint64_t signal;
    char inbox[BYTES], outbox[BYTES];
} remote_t;

/* The source holds the same on all PEs. */
static void put_from(remote_t *remote, const char *source, size_t bytes)
{
    const size_t small = bytes < 100 ? 1 : 100, half = (bytes - small) / 2, rest = small + half;
    memset(remote->inbox, 0xff, bytes);
    shmem_barrier_all();
    shmem_putmem(remote->inbox, source, small, ring.to);
    shmem_putmem(remote->inbox + small, source + small, half, ring.to);
    shmem_putmem_signal_nbi(remote->inbox + rest, source + rest, bytes - rest, &remote->signal, 1,
                            SHMEM_SIGNAL_SET, ring.to);
    shmem_barrier_all();
    expect_same("puts", remote->inbox, source, bytes, ring.from);
}

/* Uses a writable buffer as a source, and then as a destination. */
static void put_and_get(remote_t *remote, char *buffer, size_t bytes)
{
    const uint64_t sent = new_serial(), offered = new_serial();
    fill(buffer, bytes, sent, ring.me);
    fill(remote->outbox, bytes, offered, ring.me);
    shmem_barrier_all();
    shmem_putmem(remote->inbox, buffer, bytes, ring.to);
    shmem_getmem(buffer, remote->outbox, bytes, ring.to);
    expect_data("shmem_getmem", buffer, bytes, offered, ring.to);
    shmem_barrier_all();
    expect_data("shmem_putmem", remote->inbox, bytes, sent, ring.from);
}

static char *map(void *address, int protection, int flags, int fd)
{
    char *const mapping = mmap(address, BYTES, protection, flags, fd, 0);
    require(mapping != MAP_FAILED, "mmap");
    return mapping;
}

static char *map_anonymous(void *address)
{
    return map(address, PROT_READ | PROT_WRITE,
               MAP_PRIVATE | MAP_ANONYMOUS | (address ? MAP_FIXED : 0), -1);
}

/* A file with no name, which holds the same on all PEs. */
static char *map_file(int protection, int flags)
{
    FILE *const file = tmpfile();
    char *const contents = allocate(BYTES);
    fill(contents, BYTES, new_serial(), 0);
    require(file && fwrite(contents, BYTES, 1, file) == 1 && fflush(file) == 0,
            "writing a temporary file");
    char *const mapping = map(NULL, protection, flags, fileno(file));
    fclose(file);
    free(contents);
    return mapping;
}

void check_readonly(void)
{
    static const char table[BYTES / 2] = "and then zeros";
    static const char text[] = "a string that the loader maps read-only";
    remote_t *const remote = symmetric(sizeof *remote);

    step("from a string");
    put_from(remote, text, sizeof text);
    step("from a const array");
    put_from(remote, table, sizeof table);
    step("from another PE's const array");
    memset(remote->outbox, 0xff, sizeof table);
    shmem_getmem(remote->outbox, table, sizeof table, ring.to);
    expect_same("shmem_getmem", remote->outbox, table, sizeof table, ring.to);

    step("from a PROT_READ mapping");
    char *mapping = map_anonymous(NULL);
    fill(mapping, BYTES, new_serial(), 0);
    require(mprotect(mapping, BYTES, PROT_READ) == 0, "mprotect");
    put_from(remote, mapping, BYTES);
    munmap(mapping, BYTES);

    step("from a PROT_READ mapping of a file");
    mapping = map_file(PROT_READ, MAP_SHARED);
    put_from(remote, mapping, BYTES);
    munmap(mapping, BYTES);
    shmem_free(remote);
}

void check_buffers(void)
{
    remote_t *const remote = symmetric(sizeof *remote);
    char stack[64 * KIB];
    step("on the stack");
    put_and_get(remote, stack, sizeof stack);

    step("from malloc");
    char *const allocation = allocate(BYTES);
    put_and_get(remote, allocation, BYTES);
    free(allocation);

    for (int shared = 0; shared < 2; shared++) {
        step("in a %s mapping of a file", shared ? "shared" : "private");
        char *const mapping = map_file(PROT_READ | PROT_WRITE, shared ? MAP_SHARED : MAP_PRIVATE);
        put_and_get(remote, mapping, BYTES);
        munmap(mapping, BYTES);
    }
    shmem_free(remote);
}

void check_remap(void)
{
    remote_t *const remote = symmetric(sizeof *remote);
    step("in a new mapping");
    char *buffer = map_anonymous(NULL);
    put_and_get(remote, buffer, BYTES);

    /* Only a hint, since another thread may take the address meanwhile. */
    step("after munmap and mmap");
    munmap(buffer, BYTES);
    buffer = map(buffer, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1);
    put_and_get(remote, buffer, BYTES);

    step("after mmap over it");
    put_and_get(remote, map_anonymous(buffer), BYTES);

    step("after MADV_DONTNEED");
    require(madvise(buffer, BYTES, MADV_DONTNEED) == 0, "madvise");
    put_and_get(remote, buffer, BYTES);
    munmap(buffer, BYTES);
    shmem_free(remote);
}

/* Waits until the parent closes the pipe, by when the parent's copy of `global` has changed. */
static _Noreturn void be_child(const int pipe_ends[2], char *global, size_t bytes, uint64_t serial)
{
    char byte;
    close(pipe_ends[1]);
    const bool kept = read(pipe_ends[0], &byte, 1) == 0 && holds(global, bytes, serial, ring.me);
    memset(global, 0, bytes);
    _exit(kept ? 0 : 1);
}

void check_fork(void)
{
    const size_t bytes = 64 * KIB;
    remote_t *const on_heap = symmetric(sizeof *on_heap), *const in_statics = static_area();
    char *const buffer = allocate(bytes), *const global = in_statics->inbox;
    step("before fork");
    put_and_get(on_heap, buffer, bytes);
    put_and_get(in_statics, buffer, bytes);

    step("in fork");
    const uint64_t at_fork = new_serial(), at_end = new_serial();
    fill(global, bytes, at_fork, ring.me);
    int pipe_ends[2], status;
    require(pipe(pipe_ends) == 0, "pipe");
    const pid_t child = fork();
    require(child >= 0, "fork");
    if (child == 0)
        be_child(pipe_ends, global, bytes, at_fork);

    step("while the child lives");
    put_and_get(on_heap, buffer, bytes);
    put_and_get(in_statics, buffer, bytes);

    step("after the child");
    fill(global, bytes, at_end, ring.me);
    close(pipe_ends[0]);
    close(pipe_ends[1]);
    require(waitpid(child, &status, 0) == child, "waitpid");
    if (WIFSIGNALED(status))
        fault("the child was killed by signal %d as it used its globals", WTERMSIG(status));
    else if (WEXITSTATUS(status) != 0)
        fault("the child's globals changed with the parent's");
    expect_data("the parent's global, which the child cleared,", global, bytes, at_end, ring.me);
    put_and_get(in_statics, buffer, bytes);
    free(buffer);
    shmem_free(on_heap);
}
