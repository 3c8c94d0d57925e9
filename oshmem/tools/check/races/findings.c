/* From a race to its report. The owner of the memory finds it, perhaps in a handler, and its
 * monitor names the object and passes it to PE 0's, which prints each pair of lines once. */
#include "oshmem/tools/check/races/private.h"

#include "opal/process/variable.h"
#include "oshmem/core/diagnosis/checker.h"

enum {
    SEEN_MAX = 4096,
    RANGES_MAX = 256
};

typedef struct queued {
    struct queued *next;
    tsr_finding_t finding;
} queued_t;

typedef struct set {
    uint64_t keys[SEEN_MAX];
    size_t count;
} set_t;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static queued_t *queue;
static queued_t **queue_end = &queue;
static set_t queued_pairs;
static atomic_size_t pending, printed;

/* The variables that the user has suppressed. */
static tsr_extent_t ranges[RANGES_MAX];
static size_t range_count;

/* False if the key was there, or there is no room. */
static bool add(set_t *set, uint64_t key)
{
    key |= 1;
    size_t i = key / 2 % SEEN_MAX;
    while (set->keys[i] && set->keys[i] != key)
        i = (i + 1) % SEEN_MAX;
    if (set->keys[i] || set->count == SEEN_MAX - 1)
        return false;
    set->keys[i] = key;
    set->count++;
    return true;
}

/* Reports give no folders, so those of the list are passed over. */
static bool is_suppressed(const char *name, size_t length)
{
    static const char separators[] = ", \t\r\n";
    for (const char *item = tsr_check_options().suppress; item && *item;) {
        item += strspn(item, separators);
        const char *const end = item + strcspn(item, separators);
        const char *const slash = memrchr(item, '/', (size_t)(end - item));
        item = slash ? slash + 1 : item;
        if (length && (size_t)(end - item) == length && memcmp(item, name, length) == 0)
            return true;
        item = end;
    }
    return false;
}

static bool line_is_suppressed(const tsr_symbol_t *symbol)
{
    const char *const space = strrchr(symbol->text, ' ');
    return space && is_suppressed(space + 1, strlen(space + 1));
}

/* A function's static variable is "name.0" with gcc, and "function.name" with clang. */
static bool note_variable(const char *name, uintptr_t start, size_t bytes, void *unused)
{
    (void)unused;
    const char *const dot = strchr(name, '.');
    const bool listed =
        is_suppressed(name, strlen(name)) || (dot && (is_suppressed(name, (size_t)(dot - name)) ||
                                                      is_suppressed(dot + 1, strlen(dot + 1))));
    if (listed && range_count == RANGES_MAX)
        tsr_fatal("check", "oshmem_check_suppress names over %d variables.", RANGES_MAX);
    if (listed)
        ranges[range_count++] = tsr_span(start, bytes);
    return false;
}

void tsr_race_findings_start(void)
{
    const char *const list = tsr_check_options().suppress;
    range_count = 0;
    if (list && *list)
        tsr_variable_search(NULL, note_variable, NULL);
}

/* PEs load the program at different addresses, but at the same place in a page. */
static uintptr_t in_page(const void *site)
{
    return (uintptr_t)site % 4096;
}

/* A benchmark's loop repeats one transfer. Those of two PEs race whatever they write. */
static bool leave_same_bytes(const tsr_finding_t *finding)
{
    const tsr_act_t *const acts = finding->acts;
    return acts[0].pe == acts[1].pe && acts[0].digest && acts[0].digest == acts[1].digest;
}

static uint64_t mark_of(const tsr_act_t *act)
{
    return tsr_chk_mix(tsr_chk_mix(act->routine, act->flags & TSR_WRITES), in_page(act->site));
}

void tsr_race_enqueue(const tsr_finding_t *finding)
{
    const uint64_t key = tsr_chk_mix(mark_of(&finding->acts[0]) + mark_of(&finding->acts[1]),
                                     2 * in_page(finding->made) + leave_same_bytes(finding));
    pthread_mutex_lock(&lock);
    if (add(&queued_pairs, key)) {
        *queue_end = tsr_malloc(sizeof **queue_end);
        **queue_end = (queued_t){NULL, *finding};
        queue_end = &(*queue_end)->next;
        pending++;
        tsr_chk_monitor_wake();
    }
    pthread_mutex_unlock(&lock);
}

static void find_block(tsr_finding_t *finding)
{
    tsr_object_t block;
    if (!finding->made && tsr_chk_block_at((const void *)finding->address, &block)) {
        finding->made = block.made;
        finding->address -= block.start;
    }
}

void tsr_race_found(const tsr_event_t *earlier, const tsr_event_t *later, uintptr_t address)
{
    for (size_t i = 0; i < range_count; i++)
        if (address - ranges[i].start < ranges[i].bytes)
            return;
    const bool turned = tsr_race_called_before(later, earlier);
    const bool in_turn = tsr_race_called_before(earlier, later);
    tsr_finding_t finding = {.acts = {earlier->act, later->act},
                             .called_before = turned || in_turn,
                             .owner = tsr_job()->pe,
                             .address = address};
    if (leave_same_bytes(&finding) && in_page(earlier->act.site) == in_page(later->act.site))
        return;
    if (turned && !in_turn) {
        finding.acts[0] = later->act;
        finding.acts[1] = earlier->act;
    }
    find_block(&finding);
    tsr_race_enqueue(&finding);
}

/* Peers may race in a new block before its owner has returned from allocating it. */
static void name_object(tsr_finding_t *finding)
{
    const tsr_segment_t *const heap = tsr_segment(TSR_SEGMENT_HEAP);
    for (int i = 0;
         i < 10 && !finding->made && finding->address - (uintptr_t)heap->base < heap->size; i++) {
        tsr_chk_monitor_pause();
        find_block(finding);
    }
    const void *const address = (const void *)finding->address;
    tsr_symm_t place;
    if (finding->made)
        snprintf(finding->object, TSR_TEXT, "offset %zu of a heap block", finding->address);
    else if (!tsr_variable_name(address, finding->object, TSR_TEXT))
        snprintf(finding->object, TSR_TEXT, "the %s at %p",
                 tsr_symm_find(address, 1, &place) ? "symmetric memory" : "local buffer", address);
}

static uint64_t hash_name(const tsr_symbol_t *name)
{
    return tsr_chk_hash(name->text, strlen(name->text));
}

static void report(const tsr_finding_t *finding)
{
    static set_t printed_pairs;
    const tsr_party_t parties[] = {{.pe = finding->acts[0].pe, .site = finding->acts[0].site},
                                   {.pe = finding->acts[1].pe, .site = finding->acts[1].site},
                                   {.pe = finding->owner, .site = finding->made}};
    tsr_symbol_t names[3] = {0};
    tsr_chk_ask_names((const tsr_party_t *[]){parties, parties + 1, parties + 2},
                      finding->made ? 3 : 2, names);
    /* An unrolled loop has several sites for one line. */
    if (leave_same_bytes(finding) && strcmp(names[0].text, names[1].text) == 0)
        return;
    if (line_is_suppressed(&names[0]) || line_is_suppressed(&names[1]) ||
        line_is_suppressed(&names[2]) ||
        !add(&printed_pairs, tsr_chk_mix(0, hash_name(&names[0]) + hash_name(&names[1]))))
        return;
    tsr_race_print(finding, names);
    printed++;
}

void tsr_race_review(void)
{
    while (pending) {
        pthread_mutex_lock(&lock);
        queued_t *const first = queue;
        queue = first->next;
        if (!queue)
            queue_end = &queue;
        pthread_mutex_unlock(&lock);
        if (!*first->finding.object)
            name_object(&first->finding);
        if (tsr_job()->pe == 0)
            report(&first->finding);
        else
            tsr_race_send_finding(&first->finding);
        free(first);
        pending--;
    }
}

/* A finding is printed before it stops being pending, so `pending` is read first. */
tsr_race_tally_t tsr_race_tally(void)
{
    const size_t left = pending;
    return (tsr_race_tally_t){left, printed};
}

size_t tsr_race_settle(void)
{
    tsr_race_tally_t tally = {0};
    if (!tsr_race_on || tsr_chk_in_handler())
        return 0;
    tsr_race_flush();
    for (int pe = tsr_job()->npes - 1; pe >= 0; pe--)
        while ((tally = tsr_race_ask_tally(pe)).pending)
            nanosleep(&(struct timespec){.tv_nsec = 5 * TSR_MILLISECOND}, NULL);
    return tally.printed;
}
