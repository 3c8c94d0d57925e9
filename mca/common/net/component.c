#include "component.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static tsr_net_settings_t settings;
static const tsr_net_engine_t *engine;
static char reason[PATH_MAX + 256];

const tsr_param_t tsr_net_params[] = {
    {.name = "rma",
     .type = TSR_PARAM_CHOICE,
     .value = &settings.rma,
     .initial = "auto",
     .choices = "auto,device,messages",
     .help = "Transfers and atomics as the network's own operations, or packed into messages; auto "
             "takes "
             "the first where there is an RDMA device",
     .job_wide = true},
    {.name = "max_workers",
     .type = TSR_PARAM_INT,
     .value = &settings.max_workers,
     .initial = "17",
     .help = "Workers in a threaded PE, the default context's included; further contexts share",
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

tsr_spml_t tsr_net_spml = {.reach = reach};
tsr_atomic_t tsr_net_atomics;

static const char *load_and_start(const tsr_net_library_t *library)
{
    Dl_info self;
    char path[PATH_MAX];
    dladdr(&settings, &self);
    snprintf(path, sizeof path, "%.*s/%s/libtessera_%s.so",
             (int)(strrchr(self.dli_fname, '/') - self.dli_fname), self.dli_fname, library->name,
             library->name);
    void *const handle = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    engine = handle ? dlsym(handle, TSR_NET_ENGINE) : NULL;
    if (engine)
        return engine->start(&settings, &tsr_net_spml);
    snprintf(reason, sizeof reason, "%s cannot be loaded: %s", library->title, dlerror());
    return reason;
}

const char *tsr_net_spml_open(const tsr_net_library_t *library)
{
    enum {
        COUNT = sizeof library->defaults / sizeof *library->defaults
    };
    bool applied[COUNT];
    for (size_t i = 0; i < COUNT; i++) {
        const tsr_net_default_t *const row = &library->defaults[i];
        applied[i] = row->name && !getenv(row->name) && !(row->unless && getenv(row->unless));
        if (applied[i])
            setenv(row->name, row->value, 0);
    }
    const char *const obstacle = load_and_start(library);
    for (size_t i = 0; i < COUNT; i++)
        if (applied[i])
            unsetenv(library->defaults[i].name);
    return obstacle;
}

void tsr_net_spml_close(void)
{
    engine->stop();
}

const char *tsr_net_atomics_query(const char *name)
{
    char file[64];
    snprintf(file, sizeof file, "libtessera_%s.so", name);
    void *const handle = tsr_spml_find(name) < 0 ? NULL : dlopen(file, RTLD_NOW | RTLD_NOLOAD);
    engine = handle ? dlsym(handle, TSR_NET_ENGINE) : NULL;
    if (engine)
        return engine->query_atomics();
    snprintf(reason, sizeof reason,
             "it works through spml/%s, which serves no PE of this job; add --mca spml %s", name,
             name);
    return reason;
}

const char *tsr_net_atomics_open(void)
{
    engine->open_atomics(&tsr_net_atomics);
    return NULL;
}
