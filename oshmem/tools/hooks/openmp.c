/* The synchronisation of gcc's OpenMP, at the calls into libgomp. The threads of clang's begin
 * unseen, and so are merged. */
#include "oshmem/tools/hooks/hooks.h"

#include <time.h>

/* Older libraries lack these. */
#pragma weak __real_GOMP_parallel_loop_nonmonotonic_runtime
#pragma weak __real_GOMP_parallel_loop_maybe_nonmonotonic_runtime
#pragma weak __real_GOMP_parallel_reductions
#pragma weak __real_GOMP_taskwait_depend
#pragma weak __real_GOMP_teams_reg
#pragma weak __real_GOMP_target_ext

enum {
    PAUSES = 24,
    TASK_DEPENDS = 1 << 3,
    TASK_DETACHES = 1 << 13
};

typedef void body_t(void *);
typedef void copy_t(void *, void *);

/* The addresses of the last members are keys. A thread may arrive at the next barrier before
 * another has left this one, so two take turns. */
typedef struct region {
    body_t *body;
    void *data;
    char begin, end, barriers[2], copied, ordered;
} region_t;

typedef struct membership {
    region_t *region;
    unsigned barriers;
    bool had_work; /* the last section or single construct was this thread's */
} membership_t;

static _Thread_local membership_t member;
static char critical, atomic, tasks_ended, task_keys[1024];
static region_t no_region;

static region_t *own_region(void)
{
    return member.region ? member.region : &no_region;
}

/* A race between pieces of work shows only if different threads run them. So for the first few, a
 * thread that has just had one lets the others take the next. */
static void give_way(long milliseconds)
{
    static atomic_int pauses;
    if (tsr_hook_view.filter && member.region && pauses < PAUSES && pauses++ < PAUSES)
        nanosleep(&(struct timespec){.tv_nsec = milliseconds * 1000000}, NULL);
}

static void run_region(void *argument)
{
    region_t *const region = argument;
    const membership_t outer = member;
    member = (membership_t){.region = region};
    if (tsr_hook_view.filter)
        tsr_hook_view.thread_begins();
    tsr_hook_acquire(&region->begin);
    region->body(region->data);
    tsr_hook_release(&region->end);
    member = outer;
}

#define LIST(...) __VA_ARGS__
#define PARALLEL(name, arguments, ...)                                                             \
    TSR_WRAP(void, GOMP_##name, body_t *body, void *data, unsigned threads, __VA_ARGS__)           \
    {                                                                                              \
        region_t region = {.body = body, .data = data};                                            \
        tsr_hook_release(&region.begin);                                                           \
        __real_GOMP_##name(run_region, &region, threads, LIST arguments);                          \
        tsr_hook_acquire(&region.end);                                                             \
        tsr_hook_acquire(&tasks_ended);                                                            \
    }
#define CHUNKED(name)                                                                              \
    PARALLEL(parallel_loop_##name, (start, end, step, chunk, flags), long start, long end,         \
             long step, long chunk, unsigned flags)
#define AT_RUN_TIME(name)                                                                          \
    PARALLEL(parallel_loop_##name, (start, end, step, flags), long start, long end, long step,     \
             unsigned flags)

PARALLEL(parallel, (flags), unsigned flags)
PARALLEL(parallel_sections, (count, flags), unsigned count, unsigned flags)
CHUNKED(dynamic)
CHUNKED(guided)
CHUNKED(nonmonotonic_dynamic)
CHUNKED(nonmonotonic_guided)
AT_RUN_TIME(runtime)
AT_RUN_TIME(nonmonotonic_runtime)
AT_RUN_TIME(maybe_nonmonotonic_runtime)

#define BARRIER(name)                                                                              \
    TSR_WRAP(void, GOMP_##name, void)                                                              \
    {                                                                                              \
        const char *const key = &own_region()->barriers[member.barriers++ % 2];                    \
        tsr_hook_release(key);                                                                     \
        __real_GOMP_##name();                                                                      \
        tsr_hook_acquire(key);                                                                     \
        tsr_hook_acquire(&tasks_ended);                                                            \
    }
#define TAKES(name, key, arguments, parameter)                                                     \
    TSR_WRAP(void, name, parameter)                                                                \
    {                                                                                              \
        __real_##name arguments;                                                                   \
        tsr_hook_acquire(key);                                                                     \
    }
#define GIVES(name, key, arguments, parameter)                                                     \
    TSR_WRAP(void, name, parameter)                                                                \
    {                                                                                              \
        tsr_hook_release(key);                                                                     \
        __real_##name arguments;                                                                   \
    }
#define TRIES(result, name, key, arguments, parameter)                                             \
    TSR_WRAP(result, name, parameter)                                                              \
    {                                                                                              \
        result const answer = __real_##name arguments;                                             \
        tsr_hook_acquire(key);                                                                     \
        return answer;                                                                             \
    }

#define OFFERS(result, name, arguments, parameter)                                                 \
    TSR_WRAP(result, GOMP_##name, parameter)                                                       \
    {                                                                                              \
        if (member.had_work)                                                                       \
            give_way(50);                                                                          \
        const result work = __real_GOMP_##name arguments;                                          \
        member.had_work = work;                                                                    \
        return work;                                                                               \
    }

OFFERS(unsigned, sections_start, (count), unsigned count)
OFFERS(unsigned, sections_next, (), void)
OFFERS(bool, single_start, (), void)
BARRIER(barrier)
BARRIER(loop_end)
BARRIER(sections_end)
TAKES(GOMP_critical_start, &critical, (), void)
GIVES(GOMP_critical_end, &critical, (), void)
TAKES(GOMP_critical_name_start, name, (name), void *name)
GIVES(GOMP_critical_name_end, name, (name), void *name)
TAKES(GOMP_atomic_start, &atomic, (), void)
GIVES(GOMP_atomic_end, &atomic, (), void)
TAKES(GOMP_ordered_start, &own_region()->ordered, (), void)
GIVES(GOMP_ordered_end, &own_region()->ordered, (), void)
TRIES(void *, GOMP_single_copy_start, &own_region()->copied, (), void)
GIVES(GOMP_single_copy_end, &own_region()->copied, (data), void *data)
TAKES(GOMP_taskwait, &tasks_ended, (), void)
TAKES(GOMP_taskwait_depend, &tasks_ended, (depend), void *depend)
TAKES(GOMP_taskgroup_end, &tasks_ended, (), void)
TAKES(omp_set_lock, lock, (lock), void *lock)
TAKES(omp_set_nest_lock, lock, (lock), void *lock)
TRIES(int, omp_test_lock, lock, (lock), void *lock)
TRIES(int, omp_test_nest_lock, lock, (lock), void *lock)
GIVES(omp_unset_lock, lock, (lock), void *lock)
GIVES(omp_unset_nest_lock, lock, (lock), void *lock)

/* This goes in front of a task's data. Whatever waits for one task waits for all that have ended.
 */
typedef struct task {
    body_t *body;
    copy_t *copy;
    void *data;
    size_t offset, bytes;
    const char *key;
    bool depends;
} task_t;

static void copy_task(void *dest, void *source)
{
    const task_t *const task = source;
    char *const data = (char *)dest + task->offset;
    *(task_t *)dest = *task;
    if (task->copy)
        task->copy(data, task->data);
    else if (task->bytes)
        __builtin_memcpy(data, task->data, task->bytes);
    tsr_hook_release(task->key);
}

static void run_task(void *argument)
{
    const task_t *const task = argument;
    tsr_hook_acquire(task->key);
    if (task->depends)
        tsr_hook_acquire(&tasks_ended);
    task->body((char *)argument + task->offset);
    tsr_hook_release(&tasks_ended);
    give_way(60);
}

TSR_WRAP(void, GOMP_task, body_t *body, void *data, copy_t *copy, long bytes, long alignment,
         bool deferred, unsigned flags, void *depend, int priority, void *detach)
{
    static atomic_uint count;
    if (!tsr_hook_view.filter || flags & TASK_DETACHES) {
        tsr_hook_merge_threads();
        __real_GOMP_task(body, data, copy, bytes, alignment, deferred, flags, depend, priority,
                         detach);
        return;
    }
    const size_t unit = tsr_max((size_t)alignment, _Alignof(task_t));
    task_t task = {.body = body,
                   .copy = copy,
                   .data = data,
                   .offset = tsr_round_up(sizeof task, unit),
                   .bytes = (size_t)bytes,
                   .key = &task_keys[count++ % sizeof task_keys],
                   .depends = flags & TASK_DEPENDS};
    __real_GOMP_task(run_task, &task, copy_task, (long)task.offset + bytes, (long)unit, deferred,
                     flags, depend, priority, detach);
    give_way(20);
}

/* The constructs that are not followed. */
#define MERGES(result, name, arguments, ...)                                                       \
    TSR_WRAP(result, GOMP_##name, __VA_ARGS__)                                                     \
    {                                                                                              \
        tsr_hook_merge_threads();                                                                  \
        return __real_GOMP_##name arguments;                                                       \
    }
#define TASKLOOP(name)                                                                             \
    MERGES(void, name, (body, data, copy, bytes, unit, flags, tasks, priority, start, end, step),  \
           body_t *body, void *data, copy_t *copy, long bytes, long unit, unsigned flags,          \
           long tasks, int priority, long start, long end, long step)

TASKLOOP(taskloop)
TASKLOOP(taskloop_ull)
MERGES(bool, barrier_cancel, (), void)
MERGES(bool, loop_end_cancel, (), void)
MERGES(bool, sections_end_cancel, (), void)
MERGES(void, doacross_post, (counts), void *counts)
MERGES(void, doacross_ull_post, (counts), void *counts)
MERGES(unsigned, parallel_reductions, (body, data, threads, flags), body_t *body, void *data,
       unsigned threads, unsigned flags)
MERGES(void, teams_reg, (body, data, teams, threads, flags), body_t *body, void *data,
       unsigned teams, unsigned threads, unsigned flags)
MERGES(void, target_ext, (device, body, count, addresses, sizes, kinds, flags, depend, arguments),
       int device, body_t *body, size_t count, void *addresses, void *sizes, void *kinds,
       unsigned flags, void *depend, void *arguments)
