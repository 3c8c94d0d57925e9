/* spml/card: the network engine on the test card. Parameters make its guarantees stronger. */
#include "private.h"

#include <limits.h>

static tsr_net_settings_t settings = {.packet_size = 32 << 10};

static const tsr_param_t params[] = {
    {.name = "rma",
     .type = TSR_PARAM_CHOICE,
     .value = &settings.rma,
     .initial = "auto",
     .choices = "auto,device,messages",
     .help = "As spml_ucx_rma"},
    {.name = "max_workers",
     .type = TSR_PARAM_INT,
     .value = &settings.max_workers,
     .initial = "4",
     .help = "As spml_ucx_max_workers",
     .min = 1,
     .max = TSR_NET_WORKERS_MAX},
    {.name = "timeout",
     .type = TSR_PARAM_INT,
     .value = &settings.timeout,
     .initial = "30",
     .help = "As spml_ucx_timeout",
     .max = INT_MAX},
    {.name = "atomics",
     .type = TSR_PARAM_BOOL,
     .value = &tsr_driver.atomics,
     .initial = "true",
     .help = "It does atomics"},
    {.name = "ordered",
     .type = TSR_PARAM_BOOL,
     .value = &tsr_driver.ordered,
     .initial = "false",
     .help = "It keeps the order of the calls on an endpoint"},
    {.name = "visible",
     .type = TSR_PARAM_BOOL,
     .value = &tsr_driver.flush_is_visible,
     .initial = "false",
     .help = "After a flush, the data is in memory"},
    {.name = "memlock",
     .type = TSR_PARAM_BOOL,
     .value = &card.memlock,
     .initial = "false",
     .help = "It pins no more than ulimit -l allows"},
    {.name = "lag",
     .type = TSR_PARAM_INT,
     .value = &card.lag,
     .initial = "300",
     .help = "Microseconds for which it may hold an operation, and then again its data",
     .max = 900000},
    {.name = "seed",
     .type = TSR_PARAM_INT,
     .value = &card.seed,
     .initial = "1",
     .help = "Of its random choices",
     .max = INT_MAX},
    {0},
};

static bool reach(int pe)
{
    (void)pe;
    return true;
}

static tsr_spml_t table = {.reach = reach};

static const char *open_component(void)
{
    return tsr_net_engine.start(&settings, &table);
}

static void close_component(void)
{
    tsr_net_engine.stop();
}

const tsr_component_t tsr_component = {
    TSR_SPML_COMPONENT(table), .name = "card",         .summary = "the test card", .priority = 30,
    .params = params,          .open = open_component, .close = close_component,
};
