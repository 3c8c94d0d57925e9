/* An algorithm builds the result beside the input. A large result then takes the array's place,
 * and the old array is kept for the next call; any other is copied back. */
#include "oshmem/ext/exchange/exchange.h"

#include "mca/scoll/base/base.h"
#include "mca/scoll/base/records.h"
#include "oshmem/core/group/group.h"
#include "oshmem/core/group/team.h"
#include "oshmem/core/state/events.h"

#include <stdlib.h>
#include <string.h>

/* With a limit on records, no sum of their sizes overflows. */
#define RECORD_MAX ((size_t)1 << 40)
#define ARRAYS_MAX ((size_t)1 << 16)

static void deliver(const tsr_transfer_t *transfer, size_t column, shmemx_array_t *array)
{
    tsr_block_t *const block = transfer->arrays[column].successor;
    const size_t kept = tsr_min(transfer->arrivals, array->capacity);
    if (block) {
        const shmemx_array_t old = *array;
        array->data = block->memory;
        array->capacity = block->bytes / array->size;
        block->memory = old.data;
        block->bytes = old.capacity * old.size;
    } else if (kept) {
        memcpy(array->data, transfer->records.columns[column].out, kept * array->size);
    }
}

static void check_array(const char *routine, const shmemx_array_t *arrays, size_t index,
                        size_t count)
{
    const shmemx_array_t *const array = &arrays[index];
    if (array->size == 0 || array->size > RECORD_MAX)
        tsr_fatal(routine, "arrays[%zu].size is %zu.\nGive the bytes in one record, from 1 to %zu.",
                  index, array->size, RECORD_MAX);
    if (array->flags & ~SHMEMX_ARRAY_FIXED)
        tsr_fatal(routine, "arrays[%zu].flags is %#lx.\nUse 0 or SHMEMX_ARRAY_FIXED.", index,
                  (unsigned long)array->flags);
    if (array->capacity > PTRDIFF_MAX / array->size || (array->capacity && !array->data))
        tsr_fatal(routine,
                  "arrays[%zu] cannot have a capacity of %zu records at %p.\n"
                  "Give the number of records that its data has room for.",
                  index, array->capacity, array->data);
    if (count > array->capacity)
        tsr_fatal(routine,
                  "the count is %zu, but arrays[%zu].capacity is %zu.\n"
                  "Set the capacity, and after a truncated exchange lower the count to it.",
                  count, index, array->capacity);
    for (size_t other = 0; array->data && other < index; other++)
        if (arrays[other].data == array->data)
            tsr_fatal(routine, "arrays[%zu] and arrays[%zu] are both at %p.\nList each array once.",
                      other, index, array->data);
}

static void check(const char *routine, const shmemx_array_t *arrays, size_t narrays,
                  const size_t *count, long options)
{
    if (!arrays || !count)
        tsr_fatal(routine, "%s is a null pointer.\nPass its address, even with no records.",
                  arrays ? "count" : "arrays");
    if (narrays == 0 || narrays > ARRAYS_MAX)
        tsr_fatal(routine, "narrays is %zu.\nPass from 1 to %zu arrays.", narrays, ARRAYS_MAX);
    if (options & ~(SHMEMX_EXCHANGE_ORIGIN | SHMEMX_EXCHANGE_RELEASE))
        tsr_fatal(routine,
                  "options is %#lx.\nCombine SHMEMX_EXCHANGE_ORIGIN and SHMEMX_EXCHANGE_RELEASE, "
                  "or pass 0. SHMEMX_ARRAY_FIXED belongs in an array's flags.",
                  (unsigned long)options);
    for (size_t index = 0; index < narrays; index++)
        check_array(routine, arrays, index, *count);
}

/* Collective: checks that the members' records are alike, and gives the largest count. */
static size_t compare(const tsr_transfer_t *transfer, size_t width)
{
    const tsr_records_t *const records = &transfer->records;
    uint64_t shape = (uint64_t)records->origin_at;
    for (size_t column = 0; column < records->column_count; column++)
        shape =
            (shape ^ shape >> 29) * UINT64_C(0x9e3779b97f4a7c15) + records->columns[column].size;
    uint64_t words[] = {records->count, shape, ~shape};
    tsr_agree(records->group, words, sizeof words / sizeof *words, TSR_MAX);
    if (words[1] != ~words[2])
        tsr_fatal(transfer->routine,
                  "the PEs' records differ: here narrays is %zu, with %zu bytes a record in all.\n"
                  "All members must give the same sizes, and the same field for an origin.",
                  records->column_count, width);
    return words[0];
}

static int run(tsr_transfer_t *transfer, shmemx_array_t *arrays, size_t *count, long options)
{
    tsr_records_t *const records = &transfer->records;
    tsr_activity_collective(transfer->routine, records->group);
    records->count = *count;
    records->columns = tsr_calloc(records->column_count, sizeof *records->columns);
    transfer->arrays = tsr_calloc(records->column_count, sizeof *transfer->arrays);
    size_t width = 0;
    for (size_t column = 0; column < records->column_count; column++) {
        const shmemx_array_t *const array = &arrays[column];
        transfer->arrays[column] =
            (tsr_array_t){array->capacity, array->flags & SHMEMX_ARRAY_FIXED, NULL};
        records->columns[column] = (tsr_column_t){array->data, NULL, array->size, width};
        width += array->size;
    }

    tsr_scoll_run(records->group, &(tsr_coll_t){.op = TSR_COLL_EXCHANGE,
                                                .routine = transfer->routine,
                                                .count = compare(transfer, width),
                                                .width = width,
                                                .records = records});
    if (!transfer->committed)
        tsr_fatal(transfer->routine, "an scoll component took the exchange but did not commit it.\n"
                                     "Its algorithm must call tsr_records_commit.");
    const bool failed = tsr_transfer_failed(transfer);
    for (size_t column = 0; !failed && column < records->column_count; column++)
        deliver(transfer, column, &arrays[column]);
    if (!failed)
        *count = transfer->arrivals;
    tsr_buffer_cache_return(&transfer->held, !failed && !(options & SHMEMX_EXCHANGE_RELEASE));
    free(transfer->arrays);
    free(records->columns);
    tsr_activity_end();

    if (failed)
        return transfer->outcome & TSR_FAULT_RANK ? SHMEMX_EXCHANGE_BAD_PE
                                                  : SHMEMX_EXCHANGE_NO_MEMORY;
    return transfer->outcome & TSR_TRUNCATED ? SHMEMX_EXCHANGE_TRUNCATED : 0;
}

static tsr_transfer_t begin(const char *routine, shmem_team_t team, const shmemx_array_t *arrays,
                            size_t narrays, const size_t *count, long options)
{
    tsr_announce(TSR_EVENT_COLLECTIVE, routine, NULL);
    tsr_group_t *const group = tsr_team_group(routine, team);
    check(routine, arrays, narrays, count, options);
    return (tsr_transfer_t){.records = {.group = group, .column_count = narrays, .origin_at = -1},
                            .routine = routine};
}

int tsr_api_exchange(const char *routine, shmem_team_t team, shmemx_array_t *arrays, size_t narrays,
                     size_t *count, size_t pe_offset, long options)
{
    tsr_transfer_t transfer = begin(routine, team, arrays, narrays, count, options);
    if (arrays->size < sizeof(int) || pe_offset > arrays->size - sizeof(int))
        tsr_fatal(routine,
                  "an int at pe_offset %zu does not lie within a record of %zu bytes.\n"
                  "Give the offsetof the destination in the first array's records.",
                  pe_offset, arrays->size);
    transfer.records.ranks = *count ? (const char *)arrays->data + pe_offset : NULL;
    transfer.records.rank_stride = arrays->size;
    if (options & SHMEMX_EXCHANGE_ORIGIN)
        transfer.records.origin_at = (ptrdiff_t)pe_offset;
    return run(&transfer, arrays, count, options);
}

int tsr_api_exchange_to(const char *routine, shmem_team_t team, shmemx_array_t *arrays,
                        size_t narrays, size_t *count, const int *pes, size_t pe_stride,
                        long options)
{
    tsr_transfer_t transfer = begin(routine, team, arrays, narrays, count, options);
    if (options & SHMEMX_EXCHANGE_ORIGIN)
        tsr_fatal(routine, "SHMEMX_EXCHANGE_ORIGIN needs a field to rewrite.\n"
                           "Call shmemx_exchange, with the destinations as the first array.");
    if (*count && !pes)
        tsr_fatal(routine, "pes is a null pointer.\nGive a destination for each of %zu records.",
                  *count);
    if ((pe_stride && pe_stride < sizeof(int)) || pe_stride > RECORD_MAX)
        tsr_fatal(routine,
                  "pe_stride is %zu.\nIt is in bytes: sizeof(int) for a plain array, or 0 if all "
                  "records have one destination.",
                  pe_stride);
    transfer.records.ranks = (const char *)pes;
    transfer.records.rank_stride = pe_stride;
    return run(&transfer, arrays, count, options);
}
