#include "oshmem/core/diagnosis/describe.h"

#include "opal/process/variable.h"

#include <inttypes.h>
#include <shmem.h>
#include <stdio.h>

void tsr_activity_copy(tsr_activity_copy_t *copy)
{
    copy->activity = tsr_activity;
    if (tsr_activity.kind == TSR_ACTIVITY_COLLECTIVE) {
        copy->members = tsr_activity.group->group;
        copy->key = tsr_activity.group->key;
    }
}

/* Addresses differ between PEs, and offsets do not. */
static void name_variable(const void *address, char *text, size_t room)
{
    const tsr_segment_t *const heap = &tsr_state.segments[TSR_SEGMENT_HEAP];
    const size_t offset = (uintptr_t)address - (uintptr_t)heap->base;
    if (offset < heap->size)
        snprintf(text, room, "heap+0x%zx", offset);
    else if (!tsr_variable_name(address, text, room))
        snprintf(
            text, room, "static+0x%zx",
            (size_t)((uintptr_t)address - (uintptr_t)tsr_state.segments[TSR_SEGMENT_STATIC].base));
}

static void describe_condition(const tsr_condition_t *condition, char *text, size_t room)
{
    static const char *const signs[] = {
        [SHMEM_CMP_EQ] = "==", [SHMEM_CMP_NE] = "!=", [SHMEM_CMP_GT] = ">",
        [SHMEM_CMP_GE] = ">=", [SHMEM_CMP_LT] = "<",  [SHMEM_CMP_LE] = "<="};
    char name[128];
    char value[32] = "their values";
    name_variable(condition->variables, name, sizeof name);
    if (!condition->vector && condition->is_signed)
        snprintf(value, sizeof value, "%" PRId64, (int64_t)condition->value);
    else if (!condition->vector)
        snprintf(value, sizeof value, "%" PRIu64, condition->value);
    if (condition->count == 1)
        snprintf(text, room, ", waiting for %s %s %s", name, signs[condition->cmp], value);
    else
        snprintf(text, room, ", waiting for %zu variables at %s %s %s", condition->count, name,
                 signs[condition->cmp], value);
}

static void describe_group(const tsr_activity_copy_t *copy, char *text, size_t room)
{
    const tsr_group_t *const members = &copy->members;
    const char *const kind = tsr_key_is_set(copy->key) ? "active set" : "team";
    if (members->size == tsr_state.job.npes)
        snprintf(text, room, ", waiting for all PEs");
    else if (members->pes)
        snprintf(text, room, ", waiting for the team of %d PEs from PE %d", members->size,
                 members->start);
    else
        snprintf(text, room, ", waiting for the %s of %d PEs from PE %d with stride %d", kind,
                 members->size, members->start, members->stride);
}

void tsr_activity_describe(const tsr_activity_copy_t *copy, char *text, size_t room)
{
    char name[128];
    switch (copy->activity.kind) {
    case TSR_ACTIVITY_COLLECTIVE:
        describe_group(copy, text, room);
        break;
    case TSR_ACTIVITY_VARIABLES:
        describe_condition(&copy->activity.condition, text, room);
        break;
    case TSR_ACTIVITY_LOCK:
        name_variable(copy->activity.lock, name, sizeof name);
        snprintf(text, room, ", waiting for the lock %s", name);
        break;
    default:
        text[0] = '\0';
    }
}
