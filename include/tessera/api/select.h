/* How the C11 generic names choose a routine. Include <shmem.h>, not this file.
 *
 * The preprocessor splits a compound literal at its commas, so a choice looks at as few arguments
 * as it can, and the call passes all of them on untouched. */
#ifndef TESSERA_API_SELECT_H
#define TESSERA_API_SELECT_H

#define TSR_FIRST(...) TSR_ARGUMENT_0(__VA_ARGS__, 0)
#define TSR_SECOND(...) TSR_ARGUMENT_1(__VA_ARGS__, 0)
#define TSR_ARGUMENT_0(a, ...) a
#define TSR_ARGUMENT_1(a, b, ...) b
#define TSR_ARGUMENT_2(a, b, c, ...) c
#define TSR_ARGUMENT_4(a, b, c, d, e, ...) e
#define TSR_ARGUMENT_5(a, b, c, d, e, f, ...) f
#define TSR_ARGUMENT_7(a, b, c, d, e, f, g, h, ...) h
#define TSR_ARGUMENT_8(a, b, c, d, e, f, g, h, i, ...) i
#define TSR_LIST(...) __VA_ARGS__

/* A test expands to two arguments if it holds, and otherwise to one. */
#define TSR_IF(test, yes, no) TSR_ARGUMENT_2(test, yes, no, 0)
#define TSR_HOLDS(...) 0, 0
#define TSR_BEGINS_WITH_PARENTHESIS(argument) TSR_HOLDS argument
#define TSR_COUNT_IS(count, ...) TSR_ARGUMENT_##count(__VA_ARGS__, TSR_HOLDS, 0, 0, 0, 0)()

/* Chooses from one of two association lists, by what the first argument after any context points
 * to. Reading through the pointer drops its qualifiers. */
#define TSR_BY_CONTEXT(first, second, with, without)                                               \
    _Generic((first), shmem_ctx_t                                                                  \
             : _Generic(TSR_ELEMENT(first, second), TSR_LIST with), default                        \
             : _Generic(TSR_ELEMENT(first, second), TSR_LIST without))
#define TSR_ELEMENT(first, second) *_Generic((first), shmem_ctx_t : (second), default : (first))

/* A put's second argument is dest after a context. Otherwise it is source, whose type is not
 * needed, but which may be a piece of "(int[]){1, 2}" and must still parse. Only an argument that
 * begins with a parenthesis can be such a piece. With as many arguments as the context form has,
 * it is joined to the next in a way that closes a literal and keeps the type of a pointer. */
#define TSR_SECOND_OR_LITERAL(count, first, second, third, ...)                                    \
    TSR_IF(TSR_BEGINS_WITH_PARENTHESIS(second),                                                    \
           TSR_IF(TSR_COUNT_IS(count, first, second, third, __VA_ARGS__),                          \
                  second + 0 * (intptr_t)third, 0),                                                \
           second)

/* Programs often declare the variables that they wait for volatile. */
#define TSR_UNQUALIFY_FIRST(first, ...)                                                            \
    (__typeof__((void)0, *(first)) *)(uintptr_t)(first), __VA_ARGS__

#endif
