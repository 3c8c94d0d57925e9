"""Usage: generate.py SEED COUNT. Prints COUNT random race-free programs for four PEs, as one C file.

Program k passes the array `objectK` from PE to PE. Each turn is a random access, then whatever
completes it, then a random way to tell the next PE. Every read checks its value. With an argument,
the file leaves out one synchronisation of each program, between two accesses that conflict.
"""
import random
import sys

PES, WORDS, TURNS = 4, 6, 6


def access(name, pe, owner, value, writes, ctx):
    """Returns the statement, and whether it is still open after the call."""
    word, new = f"&{name}[2]", f"(long[{WORDS}]){{0, 0, {value}}}"
    if writes:
        choices = [(f"shmem_ctx_long_p({ctx}, {word}, {value}, {owner});", True),
                   (f"shmem_ctx_long_put({ctx}, {name}, {new}, {WORDS}, {owner});", True),
                   (f"shmem_ctx_long_iput({ctx}, {name}, {new}, 2, 2, 3, {owner});", True),
                   (f"{{ static long s = {value}; shmem_ctx_long_put_nbi({ctx}, {word}, &s, 1, {owner}); }}", True)]
        own = f"{name}[2] = {value};"
    else:
        choices = [(f"EXPECT(shmem_ctx_long_g({ctx}, {word}, {owner}), {value});", False),
                   (f"EXPECT(shmem_ctx_long_atomic_fetch({ctx}, {word}, {owner}), {value});", False),
                   (f"{{ long d[2]; shmem_ctx_long_iget({ctx}, d, {name}, 1, 2, 2, {owner}); EXPECT(d[1], {value}); }}", False),
                   (f"{{ static long d; shmem_ctx_long_get_nbi({ctx}, &d, {word}, 1, {owner}); }}", True)]
        own = f"EXPECT({name}[2], {value});"
    return (own, False) if pe == owner and random.random() < 0.7 else random.choice(choices)


def telling(flag, pe, following, ctx, fenced):
    """Returns the statements of a way for `pe` to tell `following`."""
    sets = random.choice([f"shmem_ctx_uint64_atomic_set({ctx}, &{flag}, 1, %d);",
                          f"shmem_ctx_uint64_atomic_inc({ctx}, &{flag}, %d);",
                          f"shmem_ctx_signal_add({ctx}, &{flag}, 1, %d);"])
    waits = random.choice([f"shmem_uint64_wait_until(&{flag}, SHMEM_CMP_EQ, 1);",
                           f"shmem_uint64_wait_until_any(&{flag}, 1, NULL, SHMEM_CMP_EQ, 1);",
                           f"while (!shmem_uint64_test(&{flag}, SHMEM_CMP_EQ, 1)) usleep(200);"])
    polls = f"while (!shmem_uint64_atomic_fetch(&{flag}, %d)) usleep(200);"
    third = random.randrange(PES)
    pairs = [(sets % following, waits), (sets % following, polls % following),
             (f"shmem_ctx_uint64_p({ctx}, &{flag}, 1, {following});", waits)]
    if not fenced:
        pairs += [(sets % third, polls % third)]
    ways = [f"if (me == {pe}) {{ {a} }} if (me == {following}) {{ {b} }}" for a, b in pairs]
    if not fenced:
        ways += ["shmem_sync_all();", "shmem_long_sum_reduce(SHMEM_TEAM_WORLD, &sum, &part, 1);",
                 f"shmem_long_broadcast(SHMEM_TEAM_WORLD, &sum, &part, 1, {pe});"]
    return random.choice(ways)


def program(number):
    name, owner, value = f"object{number}", random.randrange(PES), 0
    print(f"static long {name}[{WORDS}];\nstatic uint64_t flags{number}[{TURNS}];")
    print(f"static void program{number}(void)\n{{")
    broken = random.randrange(TURNS - 1)
    writes = [random.random() < 0.5 for _ in range(TURNS)]
    writes[broken + random.randrange(2)] = True
    pe = random.randrange(PES)
    for turn in range(TURNS):
        following = random.choice([other for other in [*range(PES), owner] if other != pe])
        ctx = random.choice(["SHMEM_CTX_DEFAULT", "ctx"])
        value += writes[turn]
        statement, is_open = access(name, pe, owner, value, writes[turn], ctx)
        fenced = is_open and writes[turn] and following == owner and random.random() < 0.7
        ends = f"shmem_ctx_fence({ctx});" if fenced else random.choice(
            [f"shmem_ctx_quiet({ctx});", f"shmem_ctx_pe_quiet({ctx}, (int[]){{{owner}}}, 1);"])
        gone = None if turn != broken else random.choice(["end", "telling"] if is_open else ["telling"])
        print(f"    if (me == {pe}) {{ {statement} }}")
        if is_open:
            print(f"    if (me == {pe}{' && whole' * (gone == 'end')}) {ends}")
        print(f"    shmem_long_atomic_add(&counter, 1, {random.randrange(PES)});")
        tells = telling(f"flags{number}[{turn}]", pe, following, ctx, fenced)
        print(f"    {'if (whole) ' * (gone == 'telling')}{{ {tells} }}")
        pe = following
    print("    shmem_ctx_quiet(ctx);\n    shmem_barrier_all();\n}")


random.seed(int(sys.argv[1]))
count = int(sys.argv[2])
print("""#include <shmem.h>
#include <unistd.h>
#define EXPECT(got, value) if ((got) != (value) && whole) shmem_global_exit(3)
static int me, whole;
static long sum, part, counter;
static shmem_ctx_t ctx;""")
for k in range(count):
    program(k)
print("""int main(int argc, char **argv)
{
    whole = argc == 1 && argv;
    shmem_init();
    me = shmem_my_pe();
    shmem_ctx_create(0, &ctx);""")
print(*(f"    program{k}();" for k in range(count)), "    shmem_finalize();\n}", sep="\n")
