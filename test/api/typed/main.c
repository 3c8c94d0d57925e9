/* Usage: typed [routines] [generics] [overloads] [untyped]   (all four by default)
 *        typed start_pes | global_exit
 * Calls every routine for every type and checks the values. PE 0 prints a line for each part. */
#include "typed.h"

#include "check.h"

#include <string.h>

enum {
    MAX_PES = 64,
    ELEMENTS_PER_PE = 16
};

world_t world;

static _Alignas(WIDEST) char static_memory[2][(MAX_PES + 1) * ELEMENTS_PER_PE * WIDEST];
static char *heap_memory[2];

void expect(const routine_t *routine, bool holds, const char *text, const char *file, int line)
{
    if (!holds)
        fprintf(stderr, "PE %d of %d: %s:\n", world.me, world.npes, routine->name);
    check_that(holds, text, file, line);
}

bool is(const routine_t *routine, const char *part_of_operation)
{
    return strstr(routine->operation, part_of_operation) != NULL;
}

call_t call_to_right(const routine_t *routine)
{
    if (routine->context)
        return (call_t){.ctx = world.ctx, .pe = world.npes - 1 - world.right};
    return (call_t){.ctx = SHMEM_CTX_DEFAULT, .pe = world.right};
}

static void start(void)
{
    shmem_init();
    world.me = shmem_my_pe();
    world.npes = shmem_n_pes();
    CHECK(world.npes >= 1 && world.npes <= MAX_PES);
    world.left = (world.me + world.npes - 1) % world.npes;
    world.right = (world.me + 1) % world.npes;
    CHECK_EQ(shmem_team_split_strided(SHMEM_TEAM_WORLD, world.npes - 1, -1, world.npes, NULL, 0,
                                      &world.reversed),
             0);
    CHECK_EQ(shmem_team_create_ctx(world.reversed, 0, &world.ctx), 0);
    world.capacity = (size_t)(world.npes + 1) * ELEMENTS_PER_PE;
    heap_memory[0] = shmem_calloc(world.capacity, WIDEST);
    heap_memory[1] = shmem_calloc(world.capacity, WIDEST);
    world.local = calloc(world.capacity, WIDEST);
    world.expected = calloc(world.capacity, WIDEST);
    CHECK(heap_memory[0] && heap_memory[1] && world.local && world.expected);
}

static void run(const char *part)
{
    const table_t *const table = strcmp(part, "routines") == 0    ? &routines
                                 : strcmp(part, "generics") == 0  ? &generics
                                 : strcmp(part, "overloads") == 0 ? &overloads
                                                                  : NULL;
    if (!table) {
        CHECK(strcmp(part, "untyped") == 0);
        check_untyped();
    }
    for (size_t i = 0; table && i < table->count; i++) {
        const uint64_t places = mix(++world.turn);
        world.symmetric[0] = places & 1 ? heap_memory[0] : static_memory[0];
        world.symmetric[1] = places & 2 ? heap_memory[1] : static_memory[1];
        table->rows[i].check(&table->rows[i]);
    }
    shmem_barrier_all();
    if (world.me == 0)
        printf("%s: passed on %d PEs\n", part, world.npes);
}

/* Returns from main without finalizing, as the programs that call start_pes do. */
static void old_start(void)
{
    static int arrived;
    start_pes(0);
    shmem_int_inc(&arrived, 0);
    shmem_barrier_all();
    if (_my_pe() == 0)
        printf("start_pes: %d of %d PEs\n", arrived, _num_pes());
}

static void exit_from_last_pe(void)
{
    static int never;
    shmem_init();
    if (shmem_my_pe() == shmem_n_pes() - 1)
        shmem_global_exit(7);
    shmem_int_wait(&never, 0);
}

int main(int argc, char **argv)
{
    if (argc == 2 && strcmp(argv[1], "start_pes") == 0) {
        old_start();
        return 0;
    }
    if (argc == 2 && strcmp(argv[1], "global_exit") == 0)
        exit_from_last_pe();

    static const char *const all[] = {"routines", "generics", "overloads", "untyped"};
    start();
    for (size_t i = 0; argc == 1 && i < sizeof all / sizeof *all; i++)
        run(all[i]);
    for (int i = 1; i < argc; i++)
        run(argv[i]);
    free(world.local);
    free(world.expected);
    shmem_finalize();
    return 0;
}
