/* Particles drift round a ring of cells, of which each PE owns a stretch. After every step a record
 * exchange takes them to their new owners. At the end they visit PE 0, and are sent home again. */
#include <shmemx.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    CELLS = 1000,     /* on each PE */
    PARTICLES = 5000, /* on each PE, at first */
    STEPS = 20
};

typedef struct particle {
    long id;
    long cell;
    int pe; /* where it is bound */
} particle_t;

/* Two parallel arrays: the particles, and their velocities in cells a step. */
static shmemx_array_t arrays[2] = {{.size = sizeof(particle_t)}, {.size = sizeof(long)}};
static size_t count;

static long velocity_of(long id)
{
    return id * 7919 % 801 - 400 + (id % 97 == 0 ? 5 * CELLS : 0);
}

static long wrapped(long cell)
{
    const long cells = (long)CELLS * shmem_n_pes();
    return (cell % cells + cells) % cells;
}

static void create(void)
{
    particle_t *const particles = malloc(PARTICLES * sizeof *particles);
    long *const velocities = malloc(PARTICLES * sizeof *velocities);
    if (!particles || !velocities)
        shmem_global_exit(1);
    for (count = 0; count < PARTICLES; count++) {
        const long id = (long)shmem_my_pe() * PARTICLES + (long)count;
        particles[count] = (particle_t){.id = id, .cell = id * CELLS / PARTICLES};
        velocities[count] = velocity_of(id);
    }
    arrays[0].data = particles;
    arrays[1].data = velocities;
    arrays[0].capacity = arrays[1].capacity = count;
}

/* The arrays may move and grow, so pointers into them do not outlive this. */
static void migrate(long options)
{
    const int status =
        shmemx_exchange(SHMEM_TEAM_WORLD, arrays, 2, &count, offsetof(particle_t, pe), options);
    if (status != 0) {
        fprintf(stderr, "particles: the exchange failed with %d\n", status);
        shmem_global_exit(1);
    }
}

static void step(void)
{
    particle_t *const particles = arrays[0].data;
    const long *const velocities = arrays[1].data;
    for (size_t i = 0; i < count; i++) {
        particles[i].cell = wrapped(particles[i].cell + velocities[i]);
        particles[i].pe = (int)(particles[i].cell / CELLS);
    }
    migrate(0);
}

/* Collective. Gives the particles that PE 0 does not find exactly once. */
static long count_wrong(void)
{
    const size_t total = (size_t)shmem_n_pes() * PARTICLES;
    particle_t *particles = arrays[0].data;
    for (size_t i = 0; i < count; i++)
        particles[i].pe = 0;
    migrate(SHMEMX_EXCHANGE_ORIGIN);

    int *const seen = calloc(total, sizeof *seen);
    if (!seen)
        shmem_global_exit(1);
    long wrong = 0;
    particles = arrays[0].data;
    for (size_t i = 0; i < count; i++)
        seen[particles[i].id]++;
    for (size_t id = 0; shmem_my_pe() == 0 && id < total; id++)
        wrong += seen[id] != 1;
    free(seen);

    /* Each pe field now says where its particle came from. */
    migrate(0);
    return wrong;
}

int main(void)
{
    static long wrong;
    shmem_init();
    create();
    for (int i = 0; i < STEPS; i++)
        step();
    const size_t owned = count;
    wrong = count_wrong();
    wrong += count != owned;

    const particle_t *const particles = arrays[0].data;
    const long *const velocities = arrays[1].data;
    for (size_t i = 0; i < count; i++) {
        const long id = particles[i].id;
        const long cell = wrapped(id * CELLS / PARTICLES + STEPS * velocity_of(id));
        wrong += particles[i].cell != cell || cell / CELLS != shmem_my_pe() ||
                 velocities[i] != velocity_of(id);
    }
    shmem_long_sum_reduce(SHMEM_TEAM_WORLD, &wrong, &wrong, 1);
    if (shmem_my_pe() == 0)
        printf("%ld particles moved for %d steps: %s\n", (long)shmem_n_pes() * PARTICLES, STEPS,
               wrong ? "WRONG" : "verified");
    free(arrays[0].data);
    free(arrays[1].data);
    shmem_finalize();
    return wrong != 0;
}
