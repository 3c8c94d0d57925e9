/* A distributed sort of 64-bit integers.
 *
 *     oshcc -O2 bucket_sort.c -o bucket_sort && oshrun -n 4 ./bucket_sort [FILE]
 *
 * Each PE owns a bucket: a range of keys, chosen from a sample so that skewed keys spread evenly.
 * A reduction gives the buckets' sizes. Each PE then reserves room in every bucket with a
 * fetch-add, puts its keys there, and sorts what it has received. */
#define _POSIX_C_SOURCE 200809L
#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <regex.h>
#include <shmem.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static const char usage[] =
    "Usage: oshrun -n PES bucket_sort [OPTIONS] [FILE]\n"
    "Sorts the integers in FILE (- is standard input), or generated ones, and verifies the "
    "result.\n"
    "Line ends, spaces, tabs, commas or semicolons separate them. Each fits in 64 bits.\n"
    "\n"
    "  -o, --output FILE   write the sorted keys, one a line (- is standard output)\n"
    "  -n, --keys N        with no FILE: generate N keys in all (default 4000000)\n"
    "  -s, --seed N        with no FILE: choose other keys (default 1)\n"
    "  -h, --help          show this text\n";

enum {
    SAMPLES = 256
}; /* from each PE */

struct keys {
    int64_t *at;
    size_t count;
};

static int me, npes;
static FILE *report;

/* Ends every PE. */
static _Noreturn __attribute__((format(printf, 1, 2))) void fail(const char *format, ...)
{
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    fprintf(stderr, "bucket_sort: %s\n", text);
    shmem_global_exit(1);
    abort();
}

/* Zeroed room for `count` 64-bit words, from calloc or, with all PEs together, shmem_calloc. */
static void *words(void *(*allocate)(size_t, size_t), size_t count)
{
    void *const memory = allocate(count + 1, sizeof(int64_t));
    if (!memory)
        fail("PE %d has no memory for %zu keys. Sort fewer, or use more nodes.", me, count);
    return memory;
}

/* Scrambles bits (the last step of SplitMix64). It makes keys, and fingerprints them. */
static uint64_t mix(uint64_t x)
{
    x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9U;
    x = (x ^ (x >> 27)) * 0x94d049bb133111ebU;
    return x ^ (x >> 31);
}

/* Waits for all PEs, and reports the time since the last call. */
static void end_phase(const char *name)
{
    static double last;
    struct timespec clock;
    shmem_barrier_all();
    clock_gettime(CLOCK_MONOTONIC, &clock);
    const double now = (double)clock.tv_sec * 1e3 + (double)clock.tv_nsec / 1e6;
    if (me == 0 && name)
        fprintf(report, "  %-9s %10.3f ms\n", name, now - last);
    last = now;
}

/* Input and output, which PE 0 does for everyone. */

static bool parse_integer(const char *text, int64_t *value)
{
    char *end;
    errno = 0;
    *value = strtoll(text, &end, 10);
    return end != text && *end == '\0' && errno == 0;
}

static void append(struct keys *keys, int64_t key)
{
    const bool full = (keys->count & (keys->count - 1)) == 0; /* The room doubles. */
    int64_t *const at = full ? realloc(keys->at, (2 * keys->count + 1) * sizeof key) : keys->at;
    if (!at)
        fail("no memory to read more than %zu keys.", keys->count);
    keys->at = at;
    keys->at[keys->count++] = key;
}

static void parse_line(struct keys *keys, char *line, const char *path, size_t number)
{
    static const char separators[] = " \t\r\n,;";
    for (char *word = strtok(line, separators); word; word = strtok(NULL, separators)) {
        const size_t last = strlen(word) - 1;
        if (last > 1 && word[0] == '"' && word[last] == '"') { /* as spreadsheets write them */
            word[last] = '\0';
            word++;
        }
        int64_t key;
        if (!parse_integer(word, &key))
            fail("%s, line %zu: '%.40s' %s", path, number, word,
                 errno == ERANGE ? "does not fit in a signed 64-bit integer."
                                 : "is not an integer. Keys are digits with an optional sign.");
        append(keys, key);
    }
}

static struct keys read_keys(const char *path)
{
    FILE *const file = strcmp(path, "-") == 0 ? stdin : fopen(path, "r");
    if (!file)
        fail("cannot read %s: %s. See --help.", path, strerror(errno));

    regex_t thousands; /* Is 1,234 one key or two? */
    bool ambiguous = false;
    regcomp(&thousands, "^ *[-+]?[0-9]{1,3}(,[0-9]{3})+[[:space:]]*$", REG_EXTENDED | REG_NOSUB);

    struct keys keys = {0};
    char *line = NULL;
    size_t room = 0;
    ssize_t length;
    for (size_t number = 1; (length = getline(&line, &room, file)) >= 0; number++) {
        if (strlen(line) != (size_t)length)
            fail("%s, line %zu: this is UTF-16 or binary. Save it as UTF-8 text.", path, number);
        char *const text = strncmp(line, "\xEF\xBB\xBF", 3) == 0 ? line + 3 : line; /* BOM */
        if (!ambiguous && strchr(text, ',') && regexec(&thousands, text, 0, NULL, 0) == 0) {
            ambiguous = true;
            fprintf(stderr,
                    "bucket_sort: %s, line %zu: commas separate keys. If these mark thousands, "
                    "remove them.\n",
                    path, number);
        }
        parse_line(&keys, text, path, number);
    }
    if (!feof(file))
        fail("cannot read %s: %s.", path, strerror(errno));
    regfree(&thousands);
    free(line);
    fclose(file);
    return keys;
}

/* `bucket` is symmetric, and `sizes` has each PE's count. */
static void write_keys(const char *path, const int64_t *bucket, const size_t *sizes)
{
    FILE *const file = strcmp(path, "-") == 0 ? stdout : fopen(path, "w");
    for (int pe = 0; file && pe < npes; pe++) {
        int64_t *const copy = words(calloc, sizes[pe]);
        shmem_int64_get(copy, bucket, sizes[pe], pe);
        for (size_t i = 0; i < sizes[pe]; i++)
            fprintf(file, "%" PRId64 "\n", copy[i]);
        free(copy);
    }
    if (!file || ferror(file) || (file == stdout ? fflush(file) : fclose(file)) != 0)
        fail("cannot write %s: %s.", path, strerror(errno));
}

/* PE p starts with the keys p, p + npes, p + 2 npes, ... of the input. */
static size_t share(size_t total, int pe)
{
    return (total + (size_t)(npes - 1 - pe)) / (size_t)npes;
}

static struct keys generate_keys(size_t total, uint64_t seed)
{
    const struct keys mine = {words(shmem_calloc, share(total, 0)), share(total, me)};
    for (size_t i = 0; i < mine.count; i++)
        mine.at[i] = (int64_t)mix(mix(seed) + i * (size_t)npes + (size_t)me);
    return mine;
}

static struct keys deal_keys(const char *path)
{
    static size_t count, total;
    const struct keys all = me == 0 ? read_keys(path) : (struct keys){0};
    count = all.count;
    shmem_size_broadcast(SHMEM_TEAM_WORLD, &total, &count, 1, 0);

    const struct keys mine = {words(shmem_calloc, share(total, 0)), share(total, me)};
    for (int pe = 0; pe < npes && (size_t)pe < all.count; pe++)
        shmem_int64_iput(mine.at, &all.at[pe], 1, npes, share(total, pe), pe);
    shmem_barrier_all();
    free(all.at);
    return mine;
}

/* The sort. */

/* Flipping the sign bit puts negative keys first. */
static size_t digit(int64_t key, int shift)
{
    return (((uint64_t)key ^ (UINT64_C(1) << 63)) >> shift) & 0xff;
}

/* Radix sort, lowest byte first. After an even number of passes the keys are back in place. */
static void sort_locally(struct keys keys)
{
    int64_t *const spare = words(calloc, keys.count);
    for (int shift = 0; shift < 64; shift += 8) {
        const int64_t *const from = shift % 16 ? spare : keys.at;
        int64_t *const to = shift % 16 ? keys.at : spare;
        size_t start[257] = {0};
        for (size_t i = 0; i < keys.count; i++)
            start[digit(from[i], shift) + 1]++;
        for (size_t d = 1; d < 256; d++)
            start[d] += start[d - 1];
        for (size_t i = 0; i < keys.count; i++)
            to[start[digit(from[i], shift)]++] = from[i];
    }
    free(spare);
}

/* Returns the lowest key of each PE's bucket: the same list on every PE. */
static int64_t *choose_bounds(struct keys mine)
{
    static int64_t sample[SAMPLES];
    const size_t count = (size_t)npes * SAMPLES;
    const struct keys samples = {words(shmem_calloc, count), count};
    for (size_t i = 0; i < SAMPLES && mine.count > 0; i++)
        sample[i] = mine.at[i * mine.count / SAMPLES];
    shmem_int64_fcollect(SHMEM_TEAM_WORLD, samples.at, sample, SAMPLES);
    sort_locally(samples);

    int64_t *const bounds = words(calloc, (size_t)npes);
    for (int pe = 0; pe < npes; pe++)
        bounds[pe] = pe == 0 ? INT64_MIN : samples.at[(size_t)pe * SAMPLES];
    shmem_free(samples.at);
    return bounds;
}

/* The last PE whose bound is not above the key. */
static int owner(int64_t key, const int64_t *bounds)
{
    int pe = 0;
    for (int left = npes; left > 1; left -= left / 2)
        pe += bounds[pe + left / 2] <= key ? left / 2 : 0;
    return pe;
}

/* Sends each key to its owner, and returns this PE's bucket. `sizes` gets every bucket's size. */
static struct keys exchange(struct keys mine, const int64_t *bounds, size_t *sizes)
{
    static size_t filled;
    size_t *const counts = words(shmem_calloc, (size_t)npes);
    size_t *const start = words(calloc, (size_t)npes);
    int64_t *const outgoing = words(calloc, mine.count);

    for (size_t i = 0; i < mine.count; i++)
        counts[owner(mine.at[i], bounds)]++;
    shmem_size_sum_reduce(SHMEM_TEAM_WORLD, sizes, counts, (size_t)npes);

    /* Group the keys by owner, filling each group from its end. */
    size_t largest = 0;
    for (int pe = 0; pe < npes; pe++) {
        start[pe] = counts[pe] + (pe > 0 ? start[pe - 1] : 0);
        largest = sizes[pe] > largest ? sizes[pe] : largest;
    }
    for (size_t i = 0; i < mine.count; i++)
        outgoing[--start[owner(mine.at[i], bounds)]] = mine.at[i];

    const struct keys bucket = {words(shmem_calloc, largest), sizes[me]};
    for (int i = 0; i < npes; i++) {
        const int pe = (me + i) % npes; /* so that the PEs start on different targets */
        const size_t place = shmem_size_atomic_fetch_add(&filled, counts[pe], pe);
        shmem_int64_put(&bucket.at[place], &outgoing[start[pe]], counts[pe], pe);
    }
    shmem_barrier_all();

    free(outgoing);
    free(start);
    shmem_free(counts);
    return bucket;
}

/* The buckets are in order, and hold the input's keys: as many, with the same sum of hashes. */
static bool verify(struct keys input, struct keys bucket, const int64_t *bounds, size_t *total)
{
    enum {
        KEYS_IN,
        KEYS_OUT,
        HASH_IN,
        HASH_OUT,
        MISPLACED,
        SUMS
    };
    static uint64_t sums[SUMS];

    sums[KEYS_IN] = input.count;
    sums[KEYS_OUT] = bucket.count;
    for (size_t i = 0; i < input.count; i++)
        sums[HASH_IN] += mix((uint64_t)input.at[i]);
    for (size_t i = 0; i < bucket.count; i++) {
        const int64_t key = bucket.at[i];
        sums[HASH_OUT] += mix((uint64_t)key);
        sums[MISPLACED] += key < (i > 0 ? bucket.at[i - 1] : bounds[me]);
        sums[MISPLACED] += me < npes - 1 && key >= bounds[me + 1];
    }
    shmem_uint64_sum_reduce(SHMEM_TEAM_WORLD, sums, sums, SUMS);
    *total = sums[KEYS_IN];
    return sums[KEYS_IN] == sums[KEYS_OUT] && sums[HASH_IN] == sums[HASH_OUT] && !sums[MISPLACED];
}

/* The command line. */

struct options {
    const char *input, *output;
    int64_t keys, seed;
};

/* Every PE reads the same command line, so all of them come here, and one speaks. */
static _Noreturn void stop(int status, const char *problem, const char *word)
{
    if (me == 0 && problem)
        fprintf(stderr, "bucket_sort: %s '%s'.\n", problem, word);
    if (me == 0)
        fputs(usage, status ? stderr : stdout);
    shmem_finalize();
    exit(status);
}

static struct options parse_options(int argc, char **argv)
{
    static const struct option names[] = {{"output", required_argument, NULL, 'o'},
                                          {"keys", required_argument, NULL, 'n'},
                                          {"seed", required_argument, NULL, 's'},
                                          {"help", no_argument, NULL, 'h'},
                                          {0}};
    struct options options = {.keys = 4000000, .seed = 1};
    opterr = me == 0;
    for (int letter; (letter = getopt_long(argc, argv, "o:n:s:h", names, NULL)) != -1;) {
        if (letter == 'o')
            options.output = optarg;
        if (letter == 'n' && (!parse_integer(optarg, &options.keys) || options.keys < 0))
            stop(2, "--keys takes a count in digits, not", optarg);
        if (letter == 's' && !parse_integer(optarg, &options.seed))
            stop(2, "--seed takes an integer, not", optarg);
        if (letter == 'h' || letter == '?')
            stop(letter == 'h' ? 0 : 2, NULL, NULL);
    }
    if (optind + 1 < argc)
        stop(2, "only one FILE is read. For the output, put -o before", argv[optind + 1]);
    options.input = argv[optind];
    return options;
}

int main(int argc, char **argv)
{
    shmem_init();
    me = shmem_my_pe();
    npes = shmem_n_pes();
    const struct options options = parse_options(argc, argv);
    report = options.output && strcmp(options.output, "-") == 0 ? stderr : stdout;
    size_t *const sizes = words(shmem_calloc, (size_t)npes);
    end_phase(NULL);

    const struct keys input = options.input
                                  ? deal_keys(options.input)
                                  : generate_keys((size_t)options.keys, (uint64_t)options.seed);
    end_phase(options.input ? "read" : "generate");

    int64_t *const bounds = choose_bounds(input);
    end_phase("sample");

    const struct keys bucket = exchange(input, bounds, sizes);
    end_phase("exchange");

    sort_locally(bucket);
    end_phase("sort");

    size_t total;
    const bool right = verify(input, bucket, bounds, &total);
    end_phase("verify");

    if (right && options.output) {
        if (me == 0)
            write_keys(options.output, bucket.at, sizes);
        end_phase("write");
    }
    if (me == 0) {
        fprintf(report, "Sorted %zu keys on %d PE%s: %s\n", total, npes, npes == 1 ? "" : "s",
                right ? "verified" : "WRONG");
        if (options.input && !options.output)
            fprintf(report, "To keep the sorted keys add -o FILE, or -o - to print them.\n");
    }

    free(bounds);
    shmem_free(bucket.at);
    shmem_free(input.at);
    shmem_free(sizes);
    shmem_finalize();
    return !right;
}
