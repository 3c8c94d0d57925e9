"""Loads the library as Python bindings do. Usage: habits.py LIBRARY VENDOR"""
import ctypes as c
import os
import sys

lib = c.CDLL(sys.argv[1])
lib.shmem_calloc.restype = c.POINTER(c.c_long)
WORLD = c.c_void_p(1)


class Config(c.Structure):
    _fields_ = [("num_contexts", c.c_int)]


lib.shmem_init()
me, npes = lib.shmem_my_pe(), lib.shmem_n_pes()
name = c.create_string_buffer(256)
lib.shmem_info_get_name(name)
assert name.value.decode() == sys.argv[2]
with open("/proc/self/maps") as maps:
    assert "tessera-static" not in maps.read(), "the interpreter's data was remapped"

team, ctx, config = c.c_void_p(), c.c_void_p(), Config()
assert lib.shmem_team_split_strided(
    WORLD, 0, 1, npes, c.byref(Config(2)), c.c_long(1), c.byref(team)) == 0
assert lib.shmem_team_get_config(team, c.c_long(1), c.byref(config)) == 0
assert config.num_contexts == 2
assert lib.shmem_team_create_ctx(team, c.c_long(0), c.byref(ctx)) == 0

word = lib.shmem_calloc(c.c_size_t(1), c.c_size_t(8))
lib.shmem_ctx_long_p(ctx, word, c.c_long(me + 1), (me + 1) % npes)
lib.shmem_ctx_destroy(ctx)
lib.shmem_barrier_all()
lib.shmem_long_sum_reduce(team, word, word, c.c_size_t(1))
assert os.system("exit 3") == 3 << 8
print("sum", word[0])
