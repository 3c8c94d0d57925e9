/* atomic/card: the test card's atomics. */
#include "card.h"
#include "mca/common/net/engine.h"

static const tsr_net_engine_t *engine;
static tsr_atomic_t table;

static const char *query(void)
{
    engine = tsr_spml_find("card") < 0 ? NULL : card_symbol(TSR_NET_ENGINE);
    return engine ? engine->query_atomics() : "spml/card serves no PE";
}

static const char *open_component(void)
{
    engine->open_atomics(&table);
    return NULL;
}

const tsr_component_t tsr_component = {
    TSR_ATOMIC_COMPONENT(table),
    .name = "card",
    .summary = "the test card's atomics",
    .priority = 60,
    .query = query,
    .open = open_component,
};
