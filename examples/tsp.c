/* The travelling salesman by branch and bound, with a master and workers on active messages.
 *
 *     oshrun -n 4 ./tsp [CITIES]
 *
 * The master is nothing but handlers on PE 0, so that PE works like the others. It hands out the
 * first two legs of a tour as a job, and passes every better tour's length on to all PEs, whose
 * handlers lower the bound while the search runs. Dynamic programming checks the answer. */
#include <limits.h>
#include <shmemx.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    CITIES_MIN = 3,
    CITIES_MAX = 20,
    MASTER = 0,
    NO_JOB = -1
};

/* Handler ids. */
enum {
    WANT_JOB,
    JOB,
    TOUR,
    BOUND
};

typedef struct tour {
    int length;
    int city[CITIES_MAX];
} tour_t;

static int cities = 14;
static int distance[CITIES_MAX][CITIES_MAX];
static int nearest[CITIES_MAX];

/* The master's. Handlers run one at a time, and main reads these after a barrier: no lock. */
static int jobs_given;
static tour_t best = {INT_MAX, {0}};

/* A worker's. The search reads the bound while a handler lowers it. */
static int job;
static atomic_int bound = INT_MAX;

static int job_count(void)
{
    return (cities - 1) * (cities - 2);
}

static void on_want_job(void *payload, size_t nbytes, int sender, shmemx_am_token_t token)
{
    (void)payload, (void)nbytes, (void)sender;
    int next = jobs_given < job_count() ? jobs_given++ : NO_JOB;
    shmemx_am_reply(JOB, &next, sizeof next, token);
}

static void on_job(void *payload, size_t nbytes, int sender, shmemx_am_token_t token)
{
    (void)nbytes, (void)sender, (void)token;
    job = *(int *)payload;
}

static void on_tour(void *payload, size_t nbytes, int sender, shmemx_am_token_t token)
{
    (void)nbytes, (void)sender, (void)token;
    const tour_t *const tour = payload;
    if (tour->length >= best.length)
        return;
    best = *tour;
    for (int pe = 0; pe < shmem_n_pes(); pe++)
        shmemx_am_request(pe, BOUND, &best.length, sizeof best.length);
}

static void lower_bound_to(int length)
{
    int seen = bound;
    while (length < seen && !atomic_compare_exchange_weak(&bound, &seen, length))
        continue;
}

static void on_bound(void *payload, size_t nbytes, int sender, shmemx_am_token_t token)
{
    (void)nbytes, (void)sender, (void)token;
    lower_bound_to(*(int *)payload);
}

/* The same map on every PE: city blocks between pseudo-random corners. */
static void make_map(void)
{
    unsigned state = 1;
    int place[CITIES_MAX][2] = {{0}};
    for (int i = 0; i < 2 * cities; i++) {
        state = state * 1664525U + 1013904223U;
        place[i / 2][i % 2] = (int)(state >> 22);
    }
    for (int i = 0; i < cities; i++) {
        nearest[i] = INT_MAX;
        for (int j = 0; j < cities; j++) {
            distance[i][j] = abs(place[i][0] - place[j][0]) + abs(place[i][1] - place[j][1]);
            if (j != i && distance[i][j] < nearest[i])
                nearest[i] = distance[i][j];
        }
    }
}

/* Completes the first `count` cities of a tour in every way that can beat the bound. The legs
 * into the cities that are left, and home, add at least `ahead`. */
static void search(tour_t *tour, int count, unsigned visited, int length, int ahead)
{
    const int last = tour->city[count - 1];
    if (length + ahead >= bound)
        return;
    if (count == cities && length + distance[last][0] < bound) {
        tour->length = length + distance[last][0];
        lower_bound_to(tour->length);
        shmemx_am_request(MASTER, TOUR, tour, sizeof *tour);
    }
    for (int next = 1; next < cities; next++)
        if (!(visited >> next & 1)) {
            tour->city[count] = next;
            search(tour, count + 1, visited | 1U << next, length + distance[last][next],
                   ahead - nearest[next]);
        }
}

static void work_on(int number)
{
    const int first = 1 + number / (cities - 2);
    const int second = 1 + (first + number % (cities - 2)) % (cities - 1);
    int ahead = -nearest[first] - nearest[second];
    for (int i = 0; i < cities; i++)
        ahead += nearest[i];
    tour_t tour = {0, {0, first, second}};
    search(&tour, 3, 1U | 1U << first | 1U << second, distance[0][first] + distance[first][second],
           ahead);
}

/* Held and Karp's method: the shortest path from city 0 through each set, to each of its cities. */
static int shortest_tour(void)
{
    const size_t others = (size_t)cities - 1;
    const size_t all = ((size_t)1 << others) - 1;
    int *const path = calloc((all + 1) * others, sizeof *path);
    int shortest = INT_MAX;
    for (size_t set = 1; path && set <= all; set++)
        for (size_t end = 0; end < others; end++) {
            const size_t before = set & ~((size_t)1 << end);
            if (before == set)
                continue;
            int least = before ? INT_MAX : distance[0][end + 1];
            for (size_t via = 0; via < others; via++) {
                const int length = path[before * others + via] + distance[via + 1][end + 1];
                if (before >> via & 1 && length < least)
                    least = length;
            }
            path[set * others + end] = least;
            if (set == all && least + distance[end + 1][0] < shortest)
                shortest = least + distance[end + 1][0];
        }
    free(path);
    return shortest;
}

static int best_is_right(void)
{
    unsigned visited = 0;
    int length = 0;
    for (int i = 0; i < cities; i++) {
        visited |= 1U << best.city[i];
        length += distance[best.city[i]][best.city[(i + 1) % cities]];
    }
    return visited == (1U << cities) - 1 && length == best.length && length == shortest_tour();
}

int main(int argc, char **argv)
{
    char *end = "";
    const long wanted = argc > 1 ? strtol(argv[1], &end, 10) : cities;
    if (argc > 2 || *end || wanted < CITIES_MIN || wanted > CITIES_MAX) {
        fprintf(stderr, "Usage: %s [CITIES], with %d to %d cities\n", argv[0], CITIES_MIN,
                CITIES_MAX);
        return 2;
    }
    cities = (int)wanted;
    make_map();

    shmem_init();
    shmemx_am_attach(BOUND, on_bound);
    shmemx_am_attach(TOUR, on_tour);
    shmemx_am_attach(JOB, on_job);
    shmemx_am_attach(WANT_JOB, on_want_job);

    static int jobs_done, all_jobs_done, highest_bound;
    for (;; jobs_done++) {
        shmemx_am_request(MASTER, WANT_JOB, NULL, 0);
        shmemx_am_quiet();
        if (job == NO_JOB)
            break;
        work_on(job);
    }
    /* This waits for the last tours, and for the bounds that their handler sends. */
    shmem_barrier_all();

    highest_bound = bound;
    shmem_int_max_reduce(SHMEM_TEAM_WORLD, &highest_bound, &highest_bound, 1);
    shmem_int_sum_reduce(SHMEM_TEAM_WORLD, &all_jobs_done, &jobs_done, 1);
    int wrong = 0;
    if (shmem_my_pe() == MASTER) {
        wrong = all_jobs_done != job_count() || highest_bound != best.length || !best_is_right();
        for (int i = 0; i < cities; i++)
            printf("%d ", best.city[i]);
        printf("0 is a shortest tour, of length %d: %s\n", best.length,
               wrong ? "WRONG" : "verified");
    }
    shmem_finalize();
    return wrong;
}
