#include "mca/atomic/base/base.h"

#include "mca/spml/base/base.h"

tsr_framework_t tsr_atomic_framework = {
    .name = "atomic",
    .summary = "atomic operations",
    .version = TSR_ATOMIC_VERSION,
    .table_size = sizeof(tsr_atomic_t),
};

const tsr_atomic_t *tsr_atomic;

bool tsr_atomic_is_named(const char *name)
{
    for (size_t i = 0; i < tsr_atomic_framework.count; i++) {
        const tsr_mca_entry_t *const entry = &tsr_atomic_framework.entries[i];
        if (strcmp(entry->component.name, name) == 0)
            return entry->named || tsr_atomic_framework.count == 1;
    }
    return false;
}

void tsr_atomic_open(void)
{
    tsr_atomic = tsr_mca_open_best(&tsr_atomic_framework)->table;
    tsr_spml_set_device_atomics(!tsr_atomic->processor);
}
