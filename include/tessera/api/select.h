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
#define TSR_ARGUMENT_3(a, b, c, d, ...) d
#define TSR_ARGUMENT_4(a, b, c, d, e, ...) e
#define TSR_ARGUMENT_5(a, b, c, d, e, f, ...) f
#define TSR_ARGUMENT_6(a, b, c, d, e, f, g, ...) g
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

/* They pass such variables to the other routines too. This takes `volatile` off a pointer to any of
 * the routines' types, and leaves anything else as it is. */
#define TSR_PLAIN(x) (__typeof__(_Generic((x), TSR_PLAIN_TYPES, default : ((void)0, (x)))))(x)
#define TSR_PLAIN_TYPE(type) volatile type * : (type *)0, const volatile type * : (const type *)0
#define TSR_PLAIN_SIGNS(type) TSR_PLAIN_TYPE(signed type), TSR_PLAIN_TYPE(unsigned type)
#define TSR_PLAIN_TYPES                                                                            \
    TSR_PLAIN_SIGNS(char), TSR_PLAIN_SIGNS(short), TSR_PLAIN_SIGNS(int), TSR_PLAIN_SIGNS(long),    \
        TSR_PLAIN_SIGNS(long long), TSR_PLAIN_TYPE(char), TSR_PLAIN_TYPE(float),                   \
        TSR_PLAIN_TYPE(double), TSR_PLAIN_TYPE(long double), TSR_PLAIN_TYPE(tsr_complexf_t),       \
        TSR_PLAIN_TYPE(tsr_complexd_t)

/* For the first one or two arguments, or those after a context or a team. */
#define TSR_PLAIN_1(a, ...) TSR_PLAIN(a), __VA_ARGS__
#define TSR_PLAIN_2(a, b, ...) TSR_PLAIN(a), TSR_PLAIN(b), __VA_ARGS__
#define TSR_HANDLE_PLAIN_1(handle, a, ...) handle, TSR_PLAIN(a), __VA_ARGS__
#define TSR_HANDLE_PLAIN_2(handle, a, b, ...) handle, TSR_PLAIN(a), TSR_PLAIN(b), __VA_ARGS__

#define TSR_SECOND_IS_PARENTHESISED(first, second, ...) TSR_BEGINS_WITH_PARENTHESIS(second)

#endif
