/* Makes and compares elements of any type. */
#include "typed.h"

#include <string.h>

char *at(const routine_t *routine, void *array, size_t index)
{
    return (char *)array + index * routine->width;
}

uint64_t mix(uint64_t value)
{
    value = (value ^ value >> 31) * 0x9e3779b97f4a7c15U + 1;
    value = (value ^ value >> 29) * 0xbf58476d1ce4e5b9U;
    return value ^ value >> 32;
}

uint64_t seed(int pe, int role)
{
    return mix(world.turn << 32 | (uint64_t)pe << 8 | (uint64_t)role);
}

uint64_t load_integer(const routine_t *routine, const void *element)
{
    const uint64_t bits = routine->width == 1   ? *(const uint8_t *)element
                          : routine->width == 2 ? *(const uint16_t *)element
                          : routine->width == 4 ? *(const uint32_t *)element
                                                : *(const uint64_t *)element;
    const uint64_t sign = (uint64_t)(routine->kind == SIGNED) << (8 * routine->width - 1);
    return (bits ^ sign) - sign;
}

void store_integer(const routine_t *routine, void *element, uint64_t value)
{
    if (routine->width == 1)
        *(uint8_t *)element = (uint8_t)value;
    else if (routine->width == 2)
        *(uint16_t *)element = (uint16_t)value;
    else if (routine->width == 4)
        *(uint32_t *)element = (uint32_t)value;
    else
        *(uint64_t *)element = value;
}

bool less(const routine_t *routine, uint64_t left, uint64_t right)
{
    return routine->kind == SIGNED ? (int64_t)left < (int64_t)right : left < right;
}

static size_t parts(const routine_t *routine)
{
    return routine->kind == COMPLEX ? 2 : 1;
}

void store_number(const routine_t *routine, void *element, long double real, long double imaginary)
{
    const size_t width = routine->width / parts(routine);
    for (size_t i = 0; i < parts(routine); i++) {
        const long double value = i ? imaginary : real;
        if (width == sizeof(float))
            ((float *)element)[i] = (float)value;
        else if (width == sizeof(double))
            ((double *)element)[i] = (double)value;
        else
            ((long double *)element)[i] = value;
    }
}

static long double load_part(const routine_t *routine, const void *array, size_t index)
{
    const size_t width = routine->width / parts(routine);
    return width == sizeof(float)    ? ((const float *)array)[index]
           : width == sizeof(double) ? ((const double *)array)[index]
                                     : ((const long double *)array)[index];
}

void sample(const routine_t *routine, void *element, uint64_t from, size_t index)
{
    uint64_t bits = mix(from + index);
    if (routine->kind == REAL || routine->kind == COMPLEX) {
        store_number(routine, element, (long double)(int32_t)bits / 7, (long double)(bits >> 40));
        return;
    }
    for (size_t i = 0; i < routine->width; i++, bits = mix(bits))
        ((unsigned char *)element)[i] = (unsigned char)bits;
}

void fill(const routine_t *routine, void *array, size_t count, uint64_t from)
{
    for (size_t i = 0; i < count; i++)
        sample(routine, at(routine, array, i), from, i);
}

/* Numbers are compared by value: long double has padding, and zero has two signs. */
bool same(const routine_t *routine, void *left, void *right, size_t count)
{
    if (routine->kind != REAL && routine->kind != COMPLEX)
        return memcmp(left, right, count * routine->width) == 0;
    for (size_t i = 0; i < count * parts(routine); i++)
        if (load_part(routine, left, i) != load_part(routine, right, i))
            return false;
    return true;
}
