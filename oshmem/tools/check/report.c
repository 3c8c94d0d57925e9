/* Reports. Only a PE itself can turn its addresses into source lines, so the one that reports on
 * others asks their monitors. */
#include "oshmem/tools/check/private.h"

#include "opal/process/variable.h"

#include <stdarg.h>

enum {
    LINES_MAX = 12,
    QUESTIONS_MAX = 4 * LINES_MAX,
    LIST = 96
};

typedef struct question {
    size_t line;
    void *site; /* only ever named, never followed */
} question_t;

typedef struct asked {
    int pe;
    question_t question;
} asked_t;

typedef struct answer {
    size_t line;
    tsr_symbol_t name;
} answer_t;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static asked_t questions[QUESTIONS_MAX];
static size_t question_count;
static tsr_symbol_t names[LINES_MAX];
static atomic_int answers;

void tsr_chk_accept_party(const tsr_am_t *message, const tsr_am_origin_t *origin,
                          tsr_party_t *party)
{
    if (party->claim > TSR_HOLDS)
        tsr_am_refuse(message, origin, "claim %u", party->claim);
    party->pe = origin->pe;
    party->text[TSR_TEXT - 1] = '\0';
}

tsr_symbol_t tsr_chk_where(void *site)
{
    tsr_symbol_t name;
    if (!site)
        return (tsr_symbol_t){"the end of the program"};
    tsr_symbols_name(&site, 1, &name);
    return name;
}

void tsr_chk_name_claim(tsr_party_t *party, const char *routine)
{
    static const char *const verbs[] = {[TSR_WATCHES] = " waits for the variable",
                                        [TSR_WANTS] = " waits for the lock",
                                        [TSR_HOLDS] = "took and holds the lock"};
    const int segment = tsr_symm_segment(party->place);
    const size_t offset = tsr_symm_offset(party->place);
    char name[96];
    if (!tsr_variable_name(tsr_segment(segment)->base + offset, name, sizeof name))
        snprintf(name, sizeof name, "at %s+0x%zx", segment == TSR_SEGMENT_HEAP ? "heap" : "static",
                 offset);
    snprintf(party->text, TSR_TEXT, "%.48s%.32s %s", routine, verbs[party->claim], name);
}

void tsr_chk_fail(const tsr_call_t *call, const char *format, ...)
{
    char text[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    tsr_fatal("check", "%s in %s:\n%s", call->routine, tsr_chk_where(call->site).text, text);
}

void tsr_chk_on_question(const tsr_am_t *message, const tsr_am_origin_t *origin)
{
    question_t question;
    tsr_am_read_payload(message, origin, &question, sizeof question);
    pthread_mutex_lock(&lock);
    if (question_count < QUESTIONS_MAX)
        questions[question_count++] = (asked_t){origin->pe, question};
    pthread_mutex_unlock(&lock);
    tsr_chk_monitor_wake();
}

void tsr_chk_answer_names(void)
{
    asked_t asked[QUESTIONS_MAX];
    pthread_mutex_lock(&lock);
    const size_t count = question_count;
    memcpy(asked, questions, count * sizeof *asked);
    question_count = 0;
    pthread_mutex_unlock(&lock);
    for (size_t i = 0; i < count; i++) {
        const answer_t answer = {asked[i].question.line, tsr_chk_where(asked[i].question.site)};
        tsr_chk_send(asked[i].pe, TSR_CHK_NAME, &answer, sizeof answer);
    }
}

void tsr_chk_on_name(const tsr_am_t *message, const tsr_am_origin_t *origin)
{
    answer_t answer;
    tsr_am_read_payload(message, origin, &answer, sizeof answer);
    if (answer.line >= LINES_MAX)
        tsr_am_refuse(message, origin, "line %zu of at most %d", answer.line, LINES_MAX);
    answer.name.text[sizeof answer.name.text - 1] = '\0';
    pthread_mutex_lock(&lock);
    names[answer.line] = answer.name;
    pthread_mutex_unlock(&lock);
    answers++;
    tsr_chk_monitor_wake();
}

/* PEs load the program at different addresses, but at the same place in a page. */
static bool alike(const tsr_party_t *a, const tsr_party_t *b)
{
    return ((uintptr_t)a->site - (uintptr_t)b->site) % 4096 == 0 && strcmp(a->text, b->text) == 0;
}

/* "PE 3" or "PEs 0-2,5". The parties are in the order of their PEs. */
static void list_pes(FILE *out, const tsr_party_t *parties, size_t count, const tsr_party_t *model)
{
    char list[LIST + 32] = "";
    int length = 0;
    for (size_t i = 0; i < count && length < LIST;) {
        if (!alike(&parties[i], model)) {
            i++;
            continue;
        }
        const int first = parties[i].pe;
        int last = first;
        for (; i < count && parties[i].pe <= last + 1; i++)
            if (alike(&parties[i], model))
                last = parties[i].pe;
        length += sprintf(list + length, "%s%d", length ? "," : "", first);
        if (last > first)
            length += sprintf(list + length, "-%d", last);
    }
    fprintf(out, "PE%s %s%s", strpbrk(list, ",-") ? "s" : "", list, length < LIST ? "" : ",...");
}

static int by_pe(const void *left, const void *right)
{
    const tsr_party_t *const a = left;
    const tsr_party_t *const b = right;
    return a->pe != b->pe ? a->pe - b->pe : (int)a->claim - (int)b->claim;
}

void tsr_chk_ask_names(const tsr_party_t *const *parties, int count, tsr_symbol_t *found)
{
    answers = 0;
    for (int line = 0; line < count; line++) {
        pthread_mutex_lock(&lock);
        names[line] = (tsr_symbol_t){"an unknown place"};
        pthread_mutex_unlock(&lock);
        const question_t question = {(size_t)line, parties[line]->site};
        tsr_chk_send(parties[line]->pe, TSR_CHK_QUESTION, &question, sizeof question);
    }
    for (const uint64_t end = tsr_now() + 20000 * TSR_MILLISECOND;
         answers < count && tsr_now() < end;)
        tsr_chk_monitor_pause();
    pthread_mutex_lock(&lock);
    memcpy(found, names, (size_t)count * sizeof *found);
    pthread_mutex_unlock(&lock);
}

void tsr_chk_report(const char *headline, tsr_party_t *parties, size_t count, const char *remedy)
{
    qsort(parties, count, sizeof *parties, by_pe);
    const tsr_party_t *models[LINES_MAX] = {0};
    int lines = 0;
    size_t omitted = 0;
    for (size_t i = 0; i < count; i++) {
        int line = 0;
        while (line < lines && !alike(models[line], &parties[i]))
            line++;
        if (line == LINES_MAX)
            omitted++;
        else if (line == lines)
            models[lines++] = &parties[i];
    }
    tsr_symbol_t places[LINES_MAX];
    tsr_chk_ask_names(models, lines, places);

    static char text[4096];
    FILE *const out = fmemopen(text, sizeof text - 1, "w");
    for (int line = 0; out && line < lines; line++) {
        list_pes(out, parties, count, models[line]);
        fprintf(out, ": %s, in %s\n", models[line]->text, places[line].text);
    }
    if (out && omitted)
        fprintf(out, "and %zu more\n", omitted);
    if (out)
        fclose(out);
    tsr_fatal("check", "%s\n%s%s", headline, text, remedy);
}
