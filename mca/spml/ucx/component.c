/* spml/ucx: reaches any PE through UCX. This file only loads the code that does. */
#include "../../common/ucx/interface.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static tsr_net_settings_t settings;
static const tsr_net_engine_t *library;

static const tsr_param_t params[] = {
    {.name = "rma",
     .type = TSR_PARAM_CHOICE,
     .value = &settings.rma,
     .initial = "auto",
     .choices = "auto,device,messages",
     .help = "Transfers and atomics as UCX's own operations, or packed into messages; auto takes "
             "the first where there is an RDMA device",
     .job_wide = true},
    {.name = "max_workers",
     .type = TSR_PARAM_INT,
     .value = &settings.max_workers,
     .initial = "17",
     .help = "UCX workers in a threaded PE, the default context's included; further contexts share",
     .min = 1,
     .max = TSR_NET_WORKERS_MAX,
     .job_wide = true},
    {.name = "timeout",
     .type = TSR_PARAM_INT,
     .value = &settings.timeout,
     .initial = "30",
     .help = "Seconds within which a peer that no longer answers ends the job; 0 waits for ever, "
             "as a debugger needs",
     .max = INT_MAX},
    {.name = "packet_size",
     .type = TSR_PARAM_SIZE,
     .value = &settings.packet_size,
     .initial = "256k",
     .help = "The most data in one message, from 16k to 16m",
     .job_wide = true},
    {0},
};

static bool reach(int pe)
{
    (void)pe;
    return true;
}

static tsr_spml_t table = {.reach = reach};

/* As it is loaded, UCX takes over signals and patches the C library, unless its variables say
 * otherwise. Only its registration cache needs the patches, and the engine does without that. */
static void *load_quietly(const char *path)
{
    const struct {
        const char *name;
        const char *value;
        bool wanted;
    } defaults[] = {
        {"UCX_ERROR_SIGNALS", "", !getenv("UCX_ERROR_SIGNALS") && !getenv("UCX_HANDLE_ERRORS")},
        {"UCX_DEBUG_SIGNO", "0", !getenv("UCX_DEBUG_SIGNO")},
        {"UCX_MEM_EVENTS", "no", !getenv("UCX_MEM_EVENTS")},
    };
    const size_t count = sizeof defaults / sizeof *defaults;
    for (size_t i = 0; i < count; i++)
        if (defaults[i].wanted)
            setenv(defaults[i].name, defaults[i].value, 0);
    void *const handle = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    for (size_t i = 0; i < count; i++)
        if (defaults[i].wanted)
            unsetenv(defaults[i].name);
    return handle;
}

static const char *open_component(void)
{
    static char reason[PATH_MAX + 256];
    if (!library) {
        Dl_info self;
        char path[PATH_MAX];
        dladdr(&settings, &self);
        snprintf(path, sizeof path, "%.*s/ucx/%s",
                 (int)(strrchr(self.dli_fname, '/') - self.dli_fname), self.dli_fname,
                 TSR_UCX_LIBRARY);
        void *const handle = load_quietly(path);
        library = handle ? dlsym(handle, TSR_NET_ENGINE) : NULL;
    }
    if (!library) {
        snprintf(reason, sizeof reason, "UCX cannot be loaded: %s", dlerror());
        return reason;
    }
    return library->start(&settings, &table);
}

static void close_component(void)
{
    library->stop();
}

const tsr_component_t tsr_component = {
    TSR_SPML_COMPONENT(table),
    .name = "ucx",
    .summary = "UCX, between nodes",
    .priority = 20,
    .params = params,
    .open = open_component,
    .close = close_component,
};
