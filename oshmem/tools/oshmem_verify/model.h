/* The sequential model: what each member puts in, and what must come out. Inputs follow from a
 * seed, so any PE can work out any result alone. Nothing here uses the library's arithmetic. */
#ifndef OSHMEM_VERIFY_MODEL_H
#define OSHMEM_VERIFY_MODEL_H

#include "call.h"

typedef struct trial {
    call_t call; /* for a collect, the count is the most that a member gives */
    uint64_t seed;
    bool in_place;
    bool rough; /* values that round, or NaNs and signed zeros, so the order of operands shows */
    bool static_dest;
    bool static_source;
} trial_t;

/* SplitMix64's output function. */
static inline uint64_t model_hash(uint64_t seed, uint64_t value)
{
    uint64_t bits = seed + (value + 1) * UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return bits ^ bits >> 31;
}

/* The count that `rank` passes. */
size_t model_count(const trial_t *trial, int rank);

/* Write this member's source and its right dest, leaving alone what the call must leave alone. */
void model_source(const members_t *members, const trial_t *trial, char *source);
void model_dest(const members_t *members, const trial_t *trial, char *dest);

/* Whether one element of a result is right although its bytes differ from the model's. */
bool model_accepts(const members_t *members, const trial_t *trial, const char *got,
                   const char *want);

/* Of the bits that hold a reduction's result. */
uint64_t model_digest(const trial_t *trial, const char *dest);

void model_print(const trial_t *trial, const char *element, char *text, size_t size);

#endif
