/* Puts and gets of every form. The whole destination is compared, so a stray write shows too. */
#include "checks.h"
#include "harness.h"

#include <stdlib.h>
#include <string.h>

#define SCALARS(bits)                                                                              \
    static void scalars_##bits(uint##bits##_t *words)                                              \
    {                                                                                              \
        const uint64_t serial = new_serial();                                                      \
        const uint##bits##_t mine = (uint##bits##_t)datum(serial, ring.me, 0);                     \
        words[0] = words[1] = words[2] = 0;                                                        \
        words[3] = mine;                                                                           \
        shmem_barrier_all();                                                                       \
        shmem_uint##bits##_p(&words[1], mine, ring.to);                                            \
        expect_value("shmem_uint" #bits "_g", shmem_uint##bits##_g(&words[3], ring.to),            \
                     (uint##bits##_t)datum(serial, ring.to, 0), ring.to);                          \
        shmem_barrier_all();                                                                       \
        expect_value("shmem_uint" #bits "_p", words[1],                                            \
                     (uint##bits##_t)datum(serial, ring.from, 0), ring.from);                      \
        expect_value("beside shmem_uint" #bits "_p", words[0] | words[2], 0, ring.from);           \
    }
SCALARS(8)
SCALARS(16)
SCALARS(32)
SCALARS(64)

static void scalars(void *area, const char *memory)
{
    step("on %s", memory);
    scalars_8(area);
    scalars_16(area);
    scalars_32(area);
    scalars_64(area);
}

void check_scalars(void)
{
    on_heap_and_statics(scalars);
}

/* On both sides of the sizes at which transports change protocol. */
static const size_t sizes[] = {1,    2,    3,     4,     7,     8,      9,      16,         31,
                               64,   65,   127,   256,   1000,  1024,   2049,   4096,       8191,
                               8192, 8257, 16384, 32769, 65536, 100003, 300001, 3 * MIB + 5};

/* The pieces lie one after another with gaps between. Every third starts on a cache line. */
static size_t offset_of(size_t piece)
{
    size_t offset = 64;
    for (size_t i = 0; i < piece; i++)
        offset = (offset + sizes[i] + 127) / 64 * 64;
    return offset + (piece % 3 ? piece : 0);
}

static void fill_pieces(char *buffer, size_t pieces, uint64_t serial, int pe)
{
    for (size_t i = 0; i < pieces; i++)
        fill(buffer + offset_of(i), sizes[i], serial + (i << 32), pe);
}

static void expect_pieces(const char *routine, const char *buffer, size_t pieces, uint64_t serial,
                          int pe)
{
    static const char zeros[256];
    for (size_t i = 0, end = 0; i <= pieces; i++) {
        expect_same("beside a transfer, a gap", buffer + end, zeros, offset_of(i) - end, pe);
        if (i == pieces)
            break;
        expect_data(routine, buffer + offset_of(i), sizes[i], serial + (i << 32), pe);
        end = offset_of(i) + sizes[i];
    }
}

typedef struct transfer {
    const char *name;
    void (*call)(void *dest, const void *source, size_t bytes, int pe);
    bool is_put, blocks;
} transfer_t;

/* The local buffer is one byte off, so the two ends are never aligned alike. */
static void transfer(const transfer_t *routine, char *area, size_t pieces)
{
    const uint64_t serial = new_serial();
    const size_t bytes = offset_of(pieces);
    char *const allocation = allocate(bytes + 1), *const local = allocation + 1;
    char *const source = routine->is_put ? local : area, *const dest =
                                                             routine->is_put ? area : local;
    memset(source, 0xff, bytes);
    fill_pieces(source, pieces, serial, ring.me);
    memset(dest, 0, bytes);
    shmem_barrier_all();

    for (size_t i = 0; i < pieces; i++) {
        routine->call(dest + offset_of(i), source + offset_of(i), sizes[i], ring.to);
        /* The source of a blocking put is free for other use at once. */
        if (routine->is_put && routine->blocks)
            memset(source + offset_of(i), 0xff, sizes[i]);
    }
    if (!routine->blocks)
        shmem_quiet();
    if (routine->is_put)
        shmem_barrier_all();
    expect_pieces(routine->name, dest, pieces, serial, routine->is_put ? ring.from : ring.to);
    shmem_barrier_all();
    free(allocation);
}

static void put(void *area, const char *memory)
{
    step("to %s", memory);
    transfer(&(transfer_t){"shmem_putmem", shmem_putmem, true, true}, area, COUNT(sizes));
}

static void get(void *area, const char *memory)
{
    step("from %s", memory);
    transfer(&(transfer_t){"shmem_getmem", shmem_getmem, false, true}, area, COUNT(sizes));
}

static void nbi(void *area, const char *memory)
{
    step("on %s", memory);
    const size_t pieces = COUNT(sizes) - (area == static_area());
    transfer(&(transfer_t){"shmem_putmem_nbi", shmem_putmem_nbi, true, false}, area, pieces);
    transfer(&(transfer_t){"shmem_getmem_nbi", shmem_getmem_nbi, false, false}, area, pieces);
}

void check_put(void)
{
    on_heap_and_statics(put);
}

void check_get(void)
{
    on_heap_and_statics(get);
}

void check_nbi(void)
{
    on_heap_and_statics(nbi);
}

/* In elements of 32 bits. A block of 1 goes by iput and iget. */
typedef struct shape {
    size_t dest_stride, source_stride, block, blocks;
} shape_t;

static void expect_shape(const char *routine, const uint32_t *dest, size_t count, shape_t shape,
                         uint64_t serial, int pe)
{
    uint32_t *const source = allocate(2 * count * sizeof *source), *const expected = source + count;
    fill(source, count * sizeof *source, serial, pe);
    memset(expected, 0, count * sizeof *expected);
    for (size_t i = 0; i < shape.blocks; i++)
        memcpy(expected + i * shape.dest_stride, source + i * shape.source_stride,
               shape.block * sizeof *source);
    expect_same(routine, dest, expected, count * sizeof *dest, pe);
    free(source);
}

static void strided_shape(uint32_t *area, shape_t shape)
{
    const uint64_t serial = new_serial();
    const size_t count = (shape.dest_stride + shape.source_stride) * shape.blocks;
    const ptrdiff_t dst = (ptrdiff_t)shape.dest_stride, sst = (ptrdiff_t)shape.source_stride;
    uint32_t *const source = area, *const put_dest = area + count,
                    *const get_dest = area + 2 * count;
    fill(source, count * sizeof *area, serial, ring.me);
    memset(put_dest, 0, 2 * count * sizeof *area);
    shmem_barrier_all();

    const bool single = shape.block == 1;
    if (single) {
        shmem_iput32(put_dest, source, dst, sst, shape.blocks, ring.to);
        shmem_iget32(get_dest, source, dst, sst, shape.blocks, ring.to);
    } else {
        shmem_ibput32(put_dest, source, dst, sst, shape.block, shape.blocks, ring.to);
        shmem_ibget32(get_dest, source, dst, sst, shape.block, shape.blocks, ring.to);
    }
    expect_shape(single ? "shmem_iget32" : "shmem_ibget32", get_dest, count, shape, serial,
                 ring.to);
    shmem_barrier_all();
    expect_shape(single ? "shmem_iput32" : "shmem_ibput32", put_dest, count, shape, serial,
                 ring.from);
}

static void strided(void *area, const char *memory)
{
    static const shape_t shapes[] = {{3, 2, 1, 200}, {7, 9, 5, 50}, {5003, 5000, 5000, 3}};
    step("on %s", memory);
    for (size_t i = 0; i < COUNT(shapes); i++)
        strided_shape(area, shapes[i]);
}

void check_strided(void)
{
    on_heap_and_statics(strided);
}
