/* Reads profile.json in one pass. It checks all the syntax, since the text goes into a page, and
 * keeps only what a comparison needs. Unknown members are skipped. */
#include "saved.h"

#include "output.h"

#include <errno.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>

#define DIGITS "0123456789"

enum {
    MOST_DEPTH = 32,
    MOST_PES = 1 << 24
};

typedef struct reader {
    const char *at;
    char *spare;          /* where the next string goes */
    const char *expected; /* after the first error, from which `at` does not move */
    int depth;
} reader_t;

static bool fail(reader_t *in, const char *expected)
{
    if (!in->expected)
        in->expected = expected;
    return false;
}

static bool take(reader_t *in, const char *word)
{
    if (in->expected)
        return false;
    in->at += strspn(in->at, " \t\r\n");
    bool there = strncmp(in->at, word, strlen(word)) == 0;
    in->at += there ? strlen(word) : 0;
    return there;
}

/* After "\u". Returns -1 unless there are four digits. */
static long hex_unit(const char *at)
{
    char digits[5] = "";
    return strspn(at, DIGITS "abcdefABCDEF") < 4 ? -1 : strtol(memcpy(digits, at, 4), NULL, 16);
}

static void read_escape(reader_t *in)
{
    static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
    const char *letter = *in->at ? strchr(letters, *in->at) : NULL;
    if (letter) {
        *in->spare++ = meanings[letter - letters];
        in->at++;
        return;
    }
    long code = *in->at == 'u' ? hex_unit(in->at + 1) : -1;
    if (code < 0) {
        fail(in, "an escape");
        return;
    }
    in->at += 5;
    if (code >> 10 == 0x36 && strncmp(in->at, "\\u", 2) == 0 &&
        hex_unit(in->at + 2) / 1024 == 0x37) {
        code = 0x10000 + ((code & 0x3ff) << 10) + (hex_unit(in->at + 2) & 0x3ff);
        in->at += 6;
    }
    int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    *in->spare++ = (char)((more ? 0xff80 >> more : 0) | code >> 6 * more);
    while (more-- > 0)
        *in->spare++ = (char)(0x80 | (code >> 6 * more & 0x3f));
}

static const char *read_string(reader_t *in)
{
    const char *text = in->spare;
    if (!take(in, "\""))
        fail(in, "a string");
    while (!in->expected && *in->at != '"') {
        if ((unsigned char)*in->at < ' ')
            fail(in, "the end of a string");
        else if (*in->at++ == '\\')
            read_escape(in);
        else
            *in->spare++ = in->at[-1];
    }
    if (in->expected)
        return "";
    in->at++;
    *in->spare++ = '\0';
    return text;
}

static double read_number(reader_t *in)
{
    if (!take(in, ""))
        return 0;
    const char *digits = in->at + (*in->at == '-');
    size_t whole = strspn(digits, DIGITS);
    char *end;
    double number = strtod(in->at, &end);
    /* strtod takes more forms than JSON has. */
    if (whole == 0 || (*digits == '0' && whole > 1) || !isfinite(number) ||
        (digits[whole] == '.' && strspn(digits + whole + 1, DIGITS) == 0) ||
        end > digits + strspn(digits, DIGITS ".eE+-"))
        fail(in, "a number");
    else
        in->at = end;
    return number;
}

/* For `for (size_t i = 0; next_item(in, i); i++)`, which reads a value in each round. */
static bool next_item(reader_t *in, size_t index)
{
    if (index == 0)
        return take(in, "[") ? !take(in, "]") : fail(in, "'['");
    return !take(in, "]") && (take(in, ",") || fail(in, "',' or ']'"));
}

/* The same for an object. Returns the member's name, or NULL at the end. */
static const char *next_member(reader_t *in, size_t index)
{
    if (index == 0 ? !(take(in, "{") || fail(in, "'{'")) || take(in, "}")
                   : take(in, "}") || !(take(in, ",") || fail(in, "',' or '}'")))
        return NULL;
    const char *name = read_string(in);
    return take(in, ":") || fail(in, "':'") ? name : NULL;
}

/* NOLINTNEXTLINE(misc-no-recursion): its depth is bounded. */
static void skip_value(reader_t *in)
{
    char *const spare = in->spare;
    if (take(in, "true") || take(in, "false") || take(in, "null"))
        return;
    if (++in->depth > MOST_DEPTH)
        fail(in, "less nesting");
    else if (*in->at == '[')
        for (size_t i = 0; next_item(in, i); i++)
            skip_value(in);
    else if (*in->at == '{')
        for (size_t i = 0; next_member(in, i); i++)
            skip_value(in);
    else if (*in->at == '"')
        read_string(in);
    else
        read_number(in);
    in->depth--;
    in->spare = spare;
}

/* A member to keep: a text or a number. */
typedef struct field {
    const char *name;
    const char **text;
    double *number;
} field_t;

static void read_member(reader_t *in, const char *name, const field_t *field)
{
    while (field->name && strcmp(field->name, name) != 0)
        field++;
    if (field->text)
        *field->text = read_string(in);
    else if (field->number)
        *field->number = read_number(in);
    else
        skip_value(in);
}

static void read_object(reader_t *in, const field_t *fields)
{
    const char *name;
    for (size_t i = 0; (name = next_member(in, i)); i++)
        read_member(in, name, fields);
}

static void read_site(reader_t *in, tsr_saved_t *saved)
{
    tsr_saved_site_t site = {"", "", "", "", "", .calls = -1, .seconds = -1};
    read_object(in, (const field_t[]){{"routine", .text = &site.routine},
                                      {"function", .text = &site.function},
                                      {"file", .text = &site.file},
                                      {"label", .text = &site.label},
                                      {"object", .text = &site.object},
                                      {"line", .number = &site.line},
                                      {"offset", .number = &site.offset},
                                      {"calls", .number = &site.calls},
                                      {"seconds", .number = &site.seconds},
                                      {0}});
    if (!*site.routine || site.calls < 0 || site.seconds < 0 || site.offset < 0 ||
        site.offset > 0x1p63)
        fail(in, "a site with routine, calls and seconds");
    site.label = *site.label ? site.label : site.file;
    size_t count = saved->site_count++;
    if ((count & (count - 1)) == 0) {
        tsr_saved_site_t *longer = tsr_calloc(2 * count + 1, sizeof site);
        if (count > 0)
            memcpy(longer, saved->sites, count * sizeof site);
        free(saved->sites);
        saved->sites = longer;
    }
    saved->sites[count] = site;
}

static void read_pe(reader_t *in, tsr_saved_t *saved)
{
    double seconds = -1, computing = -1, transferring = -1, waiting = -1;
    read_object(in, (const field_t[]){{"seconds", .number = &seconds},
                                      {"computing", .number = &computing},
                                      {"transferring", .number = &transferring},
                                      {"waiting", .number = &waiting},
                                      {0}});
    if (seconds < 0 || computing < 0 || transferring < 0 || waiting < 0)
        fail(in, "a PE with seconds, computing, transferring and waiting");
    saved->elapsed = seconds > saved->elapsed ? seconds : saved->elapsed;
    saved->computing += computing;
    saved->transferring += transferring;
    saved->waiting += waiting;
    saved->pe_count++;
}

static bool parse(tsr_saved_t *saved, const char *path, size_t size)
{
    reader_t in = {.at = saved->json, .spare = saved->strings};
    const char *format = "", *name;
    double version = 0;
    bool has_sites = false;
    const field_t fields[] = {{"format", .text = &format},
                              {"version", .number = &version},
                              {"program", .text = &saved->program},
                              {"npes", .number = &saved->npes},
                              {0}};
    for (size_t i = 0; (name = next_member(&in, i)); i++) {
        bool sites = strcmp(name, "sites") == 0;
        has_sites |= sites;
        if (sites || strcmp(name, "pes") == 0)
            for (size_t j = 0; next_item(&in, j); j++)
                (sites ? read_site : read_pe)(&in, saved);
        else
            read_member(&in, name, fields);
    }
    if (take(&in, "") && in.at != saved->json + size)
        fail(&in, "the end of the file");

    size_t line = 1;
    for (const char *c = saved->json; in.expected && c < in.at; c++)
        line += *c == '\n';
    bool ours = strcmp(format, "tessera-profile") == 0;
    if (ours && version > 1)
        tsr_complain("%s is a profile of version %g, and this Tessera reads version 1.", path,
                     version);
    else if (in.expected)
        tsr_complain("%s:%zu: expected %s. It is not a whole profile.json in UTF-8.", path, line,
                     in.expected);
    else if (!ours || version != 1 || !has_sites || saved->pe_count == 0 ||
             saved->npes < (double)saved->pe_count || saved->npes > MOST_PES)
        tsr_complain("%s is not a profile: it needs format, version, npes, sites and pes.", path);
    else
        return true;
    return false;
}

bool tsr_saved_read(tsr_saved_t *saved, const char *name)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    struct stat status;
    bool is_folder = stat(name, &status) == 0 && S_ISDIR(status.st_mode);
    char *path = tsr_format(is_folder ? "%s/profile.json" : "%s", name);
    const char *slash = strrchr(path, '/');
    *saved = (tsr_saved_t){.program = "",
                           .folder = slash ? tsr_format("%.*s", (int)(slash - path), path)
                                           : tsr_format(".")};
    FILE *in = fopen(path, "re");
    bool good = in && fstat(fileno(in), &status) == 0;
    size_t size = good ? (size_t)status.st_size : 0;
    saved->json = tsr_calloc(size + 1, 1);
    saved->strings = tsr_calloc(size + 1, 1);
    good = good && fread(saved->json, 1, size, in) == size;
    if (!good)
        tsr_complain("cannot read %s: %s.", path, strerror(errno));
    if (in)
        fclose(in);
    if (strncmp(saved->json, byte_order_mark, strlen(byte_order_mark)) == 0)
        memset(saved->json, ' ', strlen(byte_order_mark));
    good = good && parse(saved, path, size);
    free(path);
    return good;
}

void tsr_saved_free(tsr_saved_t *saved)
{
    free(saved->folder);
    free(saved->json);
    free(saved->strings);
    free(saved->sites);
}
