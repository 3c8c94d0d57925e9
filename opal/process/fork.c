/* The kernel cannot copy a shared file on write while others still write to it. The child must see
 * the data as it was at the fork, and the parent goes on at once, so the copy is taken before, and
 * the child moves it into place.
 *
 * Every other handler has taken its locks by now, an allocator's included, so nothing here
 * allocates. It also goes past the C library's mmap and its kin: UCX's hooks there take a lock, and
 * in 1.13 the one for mremap drops the new address. */
#include "opal/process/fork.h"

#include "opal/process/area.h"
#include "opal/process/mapping.h"
#include "opal/process/pinned.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

enum {
    SMALL_HEAP = 64 << 20,
    SPARE_STACK = 1 << 20,
    PRIVATE = MAP_PRIVATE | MAP_NORESERVE
};

typedef struct part {
    tsr_mapping_t mapping;
    const tsr_area_t *area;
    char *copy; /* NULL for a view */
} part_t;

typedef pid_t fork_t(void);

static const int *copy_policy;
static fork_t *next_fork;
static fork_t *next_bare_fork;
static atomic_int stacks_in[TSR_AREAS_MAX]; /* of the threads that are forking */

/* Between the handlers of one fork, under tsr_pages_hold. */
static struct {
    bool failed;
    part_t *parts;
    size_t count;
    size_t room;                 /* bytes */
    char *copies[TSR_AREAS_MAX]; /* each is a huge page longer than its area, to be aligned alike */
    size_t used[TSR_AREAS_MAX];  /* another thread may allocate meanwhile */
} plan;

static char *mapped(long result)
{
    return result == -1 ? NULL : (char *)result;
}

static char *new_memory(size_t size)
{
    return mapped(
        syscall(SYS_mmap, NULL, size, PROT_READ | PROT_WRITE, PRIVATE | MAP_ANONYMOUS, -1, 0L));
}

static size_t copy_size(size_t slot)
{
    return plan.used[slot] + TSR_HUGE_PAGE;
}

/* Reading through the file needs no right to read the mapping. Long runs go to huge pages, which
 * are quicker to fill, to fork and to free. The advice is for the whole copy, since mremap takes
 * only one mapping. */
static void copy_part(const part_t *part)
{
    const tsr_area_t *const area = part->area;
    char *const base = part->mapping.base;
    const size_t size = part->mapping.size;
    if (tsr_area_file(area) < 0) {
        syscall(SYS_mprotect, base, size, part->mapping.protection | PROT_READ);
        tsr_copy_unchecked(part->copy, base, size);
        syscall(SYS_mprotect, base, size, part->mapping.protection);
        return;
    }
    const size_t slot = (size_t)(area - tsr_areas);
    char *at = base;
    for (size_t bytes; (bytes = tsr_area_next_data(area, &at, base + size)); at += bytes) {
        const size_t head = tsr_round_up((uintptr_t)at, TSR_HUGE_PAGE) - (uintptr_t)at;
        const bool huge = bytes >= head + TSR_HUGE_PAGE;
        const size_t offset = area->offset + (size_t)(at - area->base);
        if (huge) {
            bytes = head ? head : bytes - bytes % TSR_HUGE_PAGE;
            if (!head)
                syscall(SYS_madvise, plan.copies[slot], copy_size(slot), MADV_HUGEPAGE);
        }
        plan.failed |= !tsr_file_read(area->fd, part->copy + (at - base), bytes, offset);
        if (huge && !head)
            syscall(SYS_madvise, plan.copies[slot], copy_size(slot), MADV_NOHUGEPAGE);
    }
}

static bool make_room_for_part(void)
{
    if ((plan.count + 1) * sizeof(part_t) <= plan.room)
        return true;
    const size_t room = tsr_max(2 * plan.room, (size_t)getpagesize());
    void *const parts =
        plan.room ? mapped(syscall(SYS_mremap, plan.parts, plan.room, room, MREMAP_MAYMOVE))
                  : new_memory(room);
    if (parts) {
        plan.parts = parts;
        plan.room = room;
    }
    return parts != NULL;
}

static void add_part(const tsr_mapping_t *mapping, void *argument)
{
    const tsr_area_t *const area = argument;
    char *const copy = plan.copies[area - tsr_areas];
    if (!make_room_for_part()) {
        plan.failed = true;
        return;
    }
    part_t *const part = &plan.parts[plan.count++];
    *part = (part_t){*mapping, area, NULL};
    if (copy) {
        part->copy = copy + ((uintptr_t)area->base - (uintptr_t)copy) % TSR_HUGE_PAGE +
                     (mapping->base - area->base);
        copy_part(part);
    }
}

static bool is_copied(const tsr_area_t *area)
{
    struct stat file;
    if (*copy_policy == TSR_FORK_ALL || stacks_in[area - tsr_areas] ||
        !tsr_file_restat(area->fd, &area->identity, &file))
        return true;
    return *copy_policy == TSR_FORK_AUTO &&
           (!area->is_heap || file.st_blocks <= SMALL_HEAP / S_BLKSIZE);
}

static void plan_area(tsr_area_t *area)
{
    const size_t slot = (size_t)(area - tsr_areas);
    const size_t used = plan.used[slot] = area->used;
    if (used && is_copied(area)) {
        plan.copies[slot] = new_memory(copy_size(slot));
        if (plan.copies[slot])
            syscall(SYS_madvise, plan.copies[slot], copy_size(slot), MADV_NOHUGEPAGE);
        else
            plan.failed |= !area->is_heap || *copy_policy == TSR_FORK_ALL || stacks_in[slot];
    }
    tsr_area_each_part(area->base, used, add_part, area);
}

/* The hold also keeps a signal's handler from the child's globals while they are the parent's. */
static void before_fork(void)
{
    const int error = errno;
    tsr_pages_hold();
    for (tsr_area_t *area = tsr_areas; area < tsr_areas + TSR_AREAS_MAX; area++)
        if (area->size)
            plan_area(area);
    errno = error;
}

static void after_fork(void)
{
    const int error = errno;
    for (size_t slot = 0; slot < TSR_AREAS_MAX; slot++) {
        if (plan.copies[slot])
            syscall(SYS_munmap, plan.copies[slot], copy_size(slot));
        plan.copies[slot] = NULL;
    }
    if (plan.room)
        syscall(SYS_munmap, plan.parts, plan.room);
    plan.count = plan.room = 0;
    plan.failed = false;
    tsr_pages_resume();
    errno = error;
}

static bool take_over(const part_t *part)
{
    const tsr_area_t *const area = part->area;
    char *const base = part->mapping.base;
    const size_t size = part->mapping.size;
    if (part->copy)
        return syscall(SYS_mremap, part->copy, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, base) !=
                   -1 &&
               syscall(SYS_mprotect, base, size, part->mapping.protection) == 0;
    if (syscall(SYS_mmap, base, size, part->mapping.protection, PRIVATE | MAP_FIXED, area->fd,
                area->offset + (size_t)(base - area->base)) == -1)
        return false;
    syscall(SYS_madvise, base, size, MADV_DONTDUMP);
    return true;
}

static void after_fork_in_child(void)
{
    const int error = errno;
    for (size_t i = 0; i < plan.count && !plan.failed; i++)
        plan.failed = !take_over(&plan.parts[i]);
    if (plan.failed) {
        tsr_note("fork", "no room for the child's own copy of the program's data.\n"
                         "Raise `ulimit -v`, or use --mca oshmem_fork_copy none.");
        _exit(127);
    }
    for (tsr_area_t *area = tsr_areas; area < tsr_areas + TSR_AREAS_MAX; area++) {
        const size_t used = plan.used[area - tsr_areas];
        if (area->size > used)
            syscall(SYS_mmap, area->base + used, area->size - used, PROT_NONE,
                    PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0L);
        if (area->size && tsr_area_file(area) >= 0)
            syscall(SYS_close, area->fd);
        area->size = 0;
    }
    errno = error;
    after_fork();
}

typedef struct detour {
    char stack[SPARE_STACK];
    ucontext_t there, back;
    fork_t *call;
    pid_t child;
} detour_t;

static void run_detour(detour_t *detour)
{
    detour->child = detour->call();
}

/* A signal stack or a coroutine's may be a global. Parent and child would both run on it until the
 * child has its copy, so the fork is made on another. Signals wait meanwhile: the kernel would take
 * the signal stack to be free. */
static pid_t fork_on_spare_stack(fork_t *call, atomic_int *stacks)
{
    /* The C library writes a thread's descriptor in the child before any handler runs. */
    if (tsr_area_at((void *)pthread_self())) {
        tsr_note("fork", "this thread was given a stack in symmetric memory, and cannot fork.\n"
                         "Take the stack from malloc, or use --mca oshmem_remap_static 0.");
        errno = ENOTSUP;
        return -1;
    }
    detour_t *const detour = (detour_t *)new_memory(sizeof *detour);
    if (!detour)
        return -1;
    detour->call = call;
    getcontext(&detour->there);
    detour->there.uc_stack = (stack_t){.ss_sp = detour->stack, .ss_size = sizeof detour->stack};
    detour->there.uc_link = &detour->back;
    makecontext(&detour->there, (void (*)(void))run_detour, 1, detour);

    sigset_t before;
    sigfillset(&detour->there.uc_sigmask);
    pthread_sigmask(SIG_SETMASK, &detour->there.uc_sigmask, &before);
    ++*stacks;
    swapcontext(&detour->back, &detour->there);
    --*stacks;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    const pid_t child = detour->child;
    syscall(SYS_munmap, detour, sizeof *detour);
    return child;
}

static pid_t fork_on_private_stack(fork_t *call)
{
    const tsr_area_t *const area = tsr_area_at(__builtin_frame_address(0));
    return area ? fork_on_spare_stack(call, &stacks_in[area - tsr_areas]) : call();
}

/* These definitions come before the C library's. Another library's constructor may fork before
 * ours has run. */
TSR_EXPORT pid_t fork(void)
{
    return fork_on_private_stack(next_fork ? next_fork : (fork_t *)dlsym(RTLD_NEXT, "fork"));
}

static pid_t bare_fork(void)
{
    before_fork();
    const pid_t child = next_bare_fork();
    if (child == 0)
        after_fork_in_child();
    else
        after_fork();
    return child;
}

/* The fork that runs no handlers, and that a signal's handler may call. The C library has had one
 * since 2.34. */
/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
TSR_EXPORT pid_t _Fork(void)
{
    if (!next_bare_fork) {
        errno = ENOSYS;
        return -1;
    }
    return fork_on_private_stack(bare_fork);
}

void tsr_fork_watch(const int *policy)
{
    next_fork = (fork_t *)dlsym(RTLD_NEXT, "fork");
    next_bare_fork = (fork_t *)dlsym(RTLD_NEXT, "_Fork");
    copy_policy = policy;
    pthread_atfork(before_fork, after_fork, after_fork_in_child);
}
