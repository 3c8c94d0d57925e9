/* The memory of a record exchange: an algorithm's own, and the room for its result. */
#include "mca/scoll/base/records.h"

#include "mca/scoll/base/base.h"

#include <string.h>

static tsr_block_t *take(tsr_transfer_t *transfer, size_t count, size_t size, size_t alignment)
{
    size_t bytes;
    tsr_block_t *const block = __builtin_mul_overflow(count, size, &bytes) || bytes > PTRDIFF_MAX
                                   ? NULL
                                   : tsr_buffer_cache_take(&transfer->held, bytes, alignment);
    if (!block)
        transfer->outcome |= TSR_FAULT_MEMORY;
    return block;
}

/* Rounds up by at most an eighth, so that the blocks of similar calls fit each other. */
static size_t with_slack(size_t count)
{
    size_t unit = 1;
    while (unit <= count / 16)
        unit *= 2;
    return tsr_max(count, tsr_round_up(count, unit));
}

/* Large blocks from malloc all start near the start of a page, and on AMD's Zen memcpy is five
 * times slower if dest is a few bytes further into its page than source. So these start elsewhere.
 */
void *tsr_records_alloc(tsr_records_t *records, size_t count, size_t size)
{
    const size_t shift = count * size >= TSR_BUFFER_CACHE_MIN ? 1024 : 0;
    const size_t more = shift ? shift / size + 1 : 0;
    const tsr_block_t *const block = take(
        tsr_transfer_of(records), tsr_max(with_slack(count) + more, count), size, sizeof(size_t));
    return block ? (char *)block->memory + shift : NULL;
}

size_t *tsr_records_words(tsr_records_t *records, size_t count)
{
    size_t *const words = tsr_records_alloc(records, count, sizeof *words);
    if (!words)
        tsr_fatal(tsr_transfer_of(records)->routine,
                  "out of memory for a table of %zu counts.\nUse less memory, or raise its limit.",
                  count);
    return memset(words, 0, count * sizeof *words);
}

static void make_room(tsr_transfer_t *transfer, size_t index)
{
    tsr_array_t *const array = &transfer->arrays[index];
    tsr_column_t *const column = &transfer->records.columns[index];
    const size_t arrivals = transfer->arrivals;
    const bool fits = arrivals <= array->capacity;
    if (array->fixed && !fits)
        transfer->outcome |= TSR_TRUNCATED;
    if (array->fixed || (fits && (arrivals * column->size < TSR_BUFFER_CACHE_MIN ||
                                  arrivals < array->capacity / 4))) {
        column->out = tsr_records_alloc(&transfer->records, arrivals, column->size);
        return;
    }
    /* The records' type needs no more alignment than their size and their old place have. */
    const size_t bits = column->size | (uintptr_t)column->in | TSR_CACHE_LINE;
    array->successor = take(transfer, fits ? array->capacity : with_slack(arrivals + arrivals / 16),
                            column->size, bits & -bits);
    column->out = array->successor ? array->successor->memory : NULL;
}

bool tsr_records_commit(tsr_records_t *records, size_t arrivals)
{
    tsr_transfer_t *const transfer = tsr_transfer_of(records);
    transfer->arrivals = arrivals;
    for (size_t column = 0; column < records->column_count && !tsr_transfer_failed(transfer);
         column++)
        make_room(transfer, column);
    tsr_agree(records->group, &transfer->outcome, 1, TSR_OR);
    transfer->committed = true;
    return !tsr_transfer_failed(transfer);
}
