/* Loads UCC, and makes its context and teams. What they exchange for that goes through the other
 * modules, as the library's own calls, which this one declines.
 *
 * The context lasts as long as the process, through any number of inits. Destroying it takes a
 * collective, and a PE that finalizes by exiting takes nothing down. */
#include "private.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#ifndef UCC_FOLDER
#define UCC_FOLDER ""
#endif

enum {
    PAUSE_MAX = 999999999 /* nanoseconds */
};

tsr_ucc_functions_t tsr_ucc;

static ucc_lib_h library;
static ucc_context_h context;
static tsr_group_t *everybody;
static bool running;
static char obstacle[512];
static pthread_mutex_t making = PTHREAD_MUTEX_INITIALIZER; /* UCC makes one team at a time */

void tsr_ucc_require(ucc_status_t status, const char *action)
{
    if (status < UCC_OK)
        tsr_fatal(
            "scoll/ucc",
            "cannot %s: %s.\nUCC_LOG_LEVEL=info shows more, and --mca scoll ^ucc does without.",
            action, tsr_ucc.status_string(status));
}

void tsr_ucc_progress(void)
{
    tsr_ucc_require(tsr_ucc.context_progress(context), "make progress");
}

static bool all_say(tsr_group_t *group, bool yes)
{
    uint8_t all = yes;
    tsr_scoll_run(group, &(tsr_coll_t){.op = TSR_COLL_REDUCE,
                                       .routine = "scoll/ucc",
                                       .dest = &all,
                                       .source = &all,
                                       .count = 1,
                                       .width = 1,
                                       .local_buffers = true,
                                       .type = TSR_UINT8,
                                       .reduction = TSR_AND,
                                       .combine = tsr_combiner(TSR_UINT8, TSR_AND)});
    return all;
}

/* It has finished when it returns. The context outlives its group, and so names none. */
static ucc_status_t gather(void *source, void *dest, size_t bytes, void *group, void **request)
{
    tsr_scoll_run(group ? group : everybody, &(tsr_coll_t){.op = TSR_COLL_FCOLLECT,
                                                           .routine = "scoll/ucc",
                                                           .dest = dest,
                                                           .source = source,
                                                           .count = bytes,
                                                           .width = 1,
                                                           .local_buffers = true});
    *request = dest;
    return UCC_OK;
}

static ucc_status_t is_done(void *request)
{
    (void)request;
    return UCC_OK;
}

static ucc_oob_coll_t out_of_band(const tsr_group_t *group, tsr_group_t *argument)
{
    return (ucc_oob_coll_t){
        gather, is_done, is_done, argument, (uint32_t)group->size, (uint32_t)group->rank};
}

/* As for spml/ucx: UCX is to take no signal, patch nothing, and keep no freed memory pinned. */
static void with_quiet_ucx(void (*run)(void *))
{
    static const char *const defaults[][2] = {{"UCX_ERROR_SIGNALS", ""},
                                              {"UCX_DEBUG_SIGNO", "0"},
                                              {"UCX_MEM_EVENTS", "no"},
                                              {"UCX_RCACHE_ENABLE", "n"}};
    unsigned lent = 0;
    for (unsigned i = getenv("UCX_HANDLE_ERRORS") ? 1 : 0; i < sizeof defaults / sizeof *defaults;
         i++)
        if (!getenv(defaults[i][0]) && setenv(defaults[i][0], defaults[i][1], 0) == 0)
            lent |= 1U << i;
    tsr_threads_adopt(run, NULL);
    for (unsigned i = 0; lent >> i; i++)
        if (lent >> i & 1)
            unsetenv(defaults[i][0]);
}

/* Any thread that waits drives UCC, whatever the program's thread level. */
static ucc_status_t init(ucc_lib_h *made)
{
    const ucc_lib_params_t params = {.mask = UCC_LIB_PARAM_FIELD_THREAD_MODE,
                                     .thread_mode = UCC_THREAD_MULTIPLE};
    ucc_lib_attr_t granted = {.mask = UCC_LIB_ATTR_FIELD_THREAD_MODE};
    ucc_lib_config_h config;
    ucc_status_t status = tsr_ucc.lib_config_read(NULL, NULL, &config);
    if (status != UCC_OK)
        return status;
    status = tsr_ucc.init_version(UCC_API_MAJOR, UCC_API_MINOR, &params, config, made);
    tsr_ucc.lib_config_release(config);
    if (status == UCC_OK)
        status = tsr_ucc.lib_get_attr(*made, &granted);
    return status == UCC_OK && granted.thread_mode != UCC_THREAD_MULTIPLE ? UCC_ERR_NOT_SUPPORTED
                                                                          : status;
}

/* Sets `library`, or else `obstacle`. */
static void load(void *unused)
{
    (void)unused;
    void *const handle = dlopen(UCC_FOLDER "libucc.so.1", RTLD_NOW | RTLD_LOCAL);
    bool whole = handle != NULL;
#define FIND(name) whole = whole && (tsr_ucc.name = dlsym(handle, "ucc_" #name));
    TSR_UCC_FUNCTIONS(FIND)
    ucc_lib_h made = NULL;
    const ucc_status_t status = whole ? init(&made) : UCC_ERR_NOT_FOUND;
    if (status == UCC_OK)
        library = made;
    else
        snprintf(obstacle, sizeof obstacle, "%s",
                 whole ? tsr_ucc.status_string(status) : dlerror());
}

static void make_context(void *unused)
{
    (void)unused;
    const ucc_context_params_t params = {.mask = UCC_CONTEXT_PARAM_FIELD_OOB,
                                         .oob = out_of_band(everybody, NULL)};
    ucc_context_config_h config;
    tsr_ucc_require(tsr_ucc.context_config_read(library, NULL, &config), "read UCC's settings");
    /* An idle UCC looks at the network once in 1,000 calls, which takes a sleepy wait seconds. */
    if (!getenv("UCC_THROTTLE_PROGRESS"))
        tsr_ucc.context_config_modify(config, NULL, "THROTTLE_PROGRESS", "8");
    tsr_ucc_require(tsr_ucc.context_create(library, &params, config, &context), "make a context");
    tsr_ucc.context_config_release(config);
}

void tsr_ucc_start(tsr_group_t *world)
{
    everybody = world;
    if (!library)
        with_quiet_ucx(load);
    if (!all_say(world, library != NULL)) {
        const bool common = all_say(world, library == NULL);
        if (!library && (!common || world->rank == 0))
            tsr_note("scoll/ucc",
                     "UCC does not start, so other modules serve: %s.\n"
                     "It needs the UCX that it was built with, and a process has only one.",
                     obstacle);
        return;
    }
    if (!context)
        with_quiet_ucx(make_context);
    /* A collective that has ended here may have left something to send. */
    tsr_wait_add_progress(tsr_ucc_progress);
    running = true;
}

void tsr_ucc_stop(void)
{
    if (running)
        tsr_wait_remove_progress(tsr_ucc_progress);
    running = false;
}

static uint64_t pe_of(uint64_t rank, void *group)
{
    return (uint64_t)tsr_group_pe(group, (int)rank);
}

/* Threads may come with different groups in any order, so none waits for the lock, and none takes
 * it before all members are here. Two groups that each get some PEs' locks would do so for ever.
 * So after a failure rank 0 holds its group back, for a random part of the time spent so far. */
static void take_turn(tsr_group_t *group)
{
    all_say(group, true);
    for (const uint64_t start = tsr_now();; all_say(group, true)) {
        const bool taken = pthread_mutex_trylock(&making) == 0;
        if (all_say(group, taken))
            return;
        if (taken)
            pthread_mutex_unlock(&making);
        if (group->rank == 0) {
            const uint64_t now = tsr_now();
            const uint64_t chance = now * 0x9e3779b97f4a7c15 >> 32;
            const uint64_t pause = chance % (tsr_min(now - start, PAUSE_MAX) + 1);
            nanosleep(&(struct timespec){.tv_nsec = (long)pause}, NULL);
        }
    }
}

static void make_team(tsr_group_t *group, tsr_ucc_team_t *team)
{
    const ucc_team_params_t params = {
        .mask = UCC_TEAM_PARAM_FIELD_EP | UCC_TEAM_PARAM_FIELD_EP_RANGE |
                UCC_TEAM_PARAM_FIELD_EP_MAP | UCC_TEAM_PARAM_FIELD_OOB,
        .ep = (uint64_t)group->rank,
        .ep_range = UCC_COLLECTIVE_EP_RANGE_CONTIG,
        .oob = out_of_band(group, group),
        .ep_map = {.type = UCC_EP_MAP_CB, .ep_num = (uint64_t)group->size, .cb = {pe_of, group}}};
    take_turn(group);
    tsr_ucc_require(tsr_ucc.team_create_post(&context, 1, &params, &team->handle), "make a team");
    ucc_status_t status;
    for (tsr_wait_t wait = {0};
         (status = tsr_ucc.team_create_test(team->handle)) == UCC_INPROGRESS;)
        tsr_wait_step(&wait);
    pthread_mutex_unlock(&making);
    /* UCC has a limited number of teams, and cannot destroy one that it has failed to make. */
    team->refused = !all_say(group, status == UCC_OK);
    if (status != UCC_OK)
        team->handle = NULL;
}

bool tsr_ucc_team_ready(tsr_group_t *group, tsr_ucc_team_t *team)
{
    if (running && !team->handle && !team->refused)
        make_team(group, team);
    return team->handle && !team->refused;
}

void tsr_ucc_team_free(tsr_ucc_team_t *team)
{
    if (!team->handle)
        return;
    pthread_mutex_lock(&making);
    for (tsr_wait_t wait = {0}; tsr_ucc.team_destroy(team->handle) == UCC_INPROGRESS;)
        tsr_wait_step(&wait);
    pthread_mutex_unlock(&making);
}
