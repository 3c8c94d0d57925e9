/* OpenSHMEM 1.6, as implemented by Tessera, for C89 and later and C++11 and later. See shmem(3).
 *
 * Define TESSERA_WARN_DEPRECATED to be warned of calls to deprecated routines, and
 * TESSERA_NO_INLINE to make every routine a call. Names that begin with tsr_ or TSR_ are not for
 * programs. */
#ifndef TESSERA_SHMEM_H
#define TESSERA_SHMEM_H

#include <stddef.h>
#include <stdint.h>

#define SHMEM_MAJOR_VERSION 1
#define SHMEM_MINOR_VERSION 6
#define SHMEM_VENDOR_STRING "Tessera"
#define SHMEM_MAX_NAME_LEN 256

#define TESSERA_MAJOR_VERSION 0
#define TESSERA_MINOR_VERSION 1
#define TESSERA_PATCH_VERSION 0

#define SHMEM_THREAD_SINGLE 0
#define SHMEM_THREAD_FUNNELED 1
#define SHMEM_THREAD_SERIALIZED 2
#define SHMEM_THREAD_MULTIPLE 3

#define SHMEM_CMP_EQ 0
#define SHMEM_CMP_NE 1
#define SHMEM_CMP_GT 2
#define SHMEM_CMP_GE 3
#define SHMEM_CMP_LT 4
#define SHMEM_CMP_LE 5

#define SHMEM_SIGNAL_SET 0
#define SHMEM_SIGNAL_ADD 1

/* Options and masks, to be combined with |. */
#define SHMEM_MALLOC_ATOMICS_REMOTE 1L
#define SHMEM_MALLOC_SIGNAL_REMOTE 2L
#define SHMEM_CTX_SERIALIZED 1L
#define SHMEM_CTX_PRIVATE 2L
#define SHMEM_CTX_NOSTORE 4L
#define SHMEM_CTX_SESSION_BATCH 1L
#define SHMEM_CTX_SESSION_TOTAL_OPS 1L
#define SHMEM_TEAM_NUM_CONTEXTS 1L

/* Work arrays of the active-set collectives. The sizes are equal, as programs mix them up. */
#define SHMEM_SYNC_VALUE 0
#define SHMEM_SYNC_SIZE 64
#define SHMEM_BARRIER_SYNC_SIZE SHMEM_SYNC_SIZE
#define SHMEM_BCAST_SYNC_SIZE SHMEM_SYNC_SIZE
#define SHMEM_COLLECT_SYNC_SIZE SHMEM_SYNC_SIZE
#define SHMEM_REDUCE_SYNC_SIZE SHMEM_SYNC_SIZE
#define SHMEM_ALLTOALL_SYNC_SIZE SHMEM_SYNC_SIZE
#define SHMEM_ALLTOALLS_SYNC_SIZE SHMEM_SYNC_SIZE
#define SHMEM_REDUCE_MIN_WRKDATA_SIZE 16

/* The spellings that OpenSHMEM 1.3 deprecated. */
#define _SHMEM_MAJOR_VERSION SHMEM_MAJOR_VERSION
#define _SHMEM_MINOR_VERSION SHMEM_MINOR_VERSION
#define _SHMEM_VENDOR_STRING SHMEM_VENDOR_STRING
#define _SHMEM_MAX_NAME_LEN SHMEM_MAX_NAME_LEN
#define _SHMEM_CMP_EQ SHMEM_CMP_EQ
#define _SHMEM_CMP_NE SHMEM_CMP_NE
#define _SHMEM_CMP_GT SHMEM_CMP_GT
#define _SHMEM_CMP_GE SHMEM_CMP_GE
#define _SHMEM_CMP_LT SHMEM_CMP_LT
#define _SHMEM_CMP_LE SHMEM_CMP_LE
#define _SHMEM_SYNC_VALUE SHMEM_SYNC_VALUE
#define _SHMEM_BARRIER_SYNC_SIZE SHMEM_BARRIER_SYNC_SIZE
#define _SHMEM_BCAST_SYNC_SIZE SHMEM_BCAST_SYNC_SIZE
#define _SHMEM_COLLECT_SYNC_SIZE SHMEM_COLLECT_SYNC_SIZE
#define _SHMEM_REDUCE_SYNC_SIZE SHMEM_REDUCE_SYNC_SIZE
#define _SHMEM_REDUCE_MIN_WRKDATA_SIZE SHMEM_REDUCE_MIN_WRKDATA_SIZE

typedef struct tsr_ctx_handle *shmem_ctx_t;
typedef struct tsr_team_handle *shmem_team_t;

/* The predefined handles are small numbers, which bindings can pass without a symbol. */
#ifdef __cplusplus
#define TSR_HANDLE(type, number) (reinterpret_cast<type>(number))
#else
#define TSR_HANDLE(type, number) ((type)(number))
#endif
#define SHMEM_CTX_INVALID TSR_HANDLE(shmem_ctx_t, 0)
#define SHMEM_CTX_DEFAULT TSR_HANDLE(shmem_ctx_t, 1)
#define SHMEM_TEAM_INVALID TSR_HANDLE(shmem_team_t, 0)
#define SHMEM_TEAM_WORLD TSR_HANDLE(shmem_team_t, 1)
#define SHMEM_TEAM_SHARED TSR_HANDLE(shmem_team_t, 2)

typedef struct {
    int num_contexts;
} shmem_team_config_t;

typedef struct {
    size_t total_ops;
} shmem_ctx_session_config_t;

#ifdef __GNUC__
#define TSR_EXTENSION __extension__
#define TSR_NORETURN __attribute__((__noreturn__))
#else
#define TSR_EXTENSION
#define TSR_NORETURN
#endif

/* Calls skip the procedure linkage table's jump, which is a tenth of a put. Preloading still works.
 */
#ifdef __has_attribute
#if __has_attribute(__noplt__)
#define TSR_DIRECT __attribute__((__noplt__))
#endif
#endif
#ifndef TSR_DIRECT
#define TSR_DIRECT
#endif

#ifdef TESSERA_WARN_DEPRECATED
#define TSR_DEPRECATED(advice) __attribute__((__deprecated__(advice)))
#else
#define TSR_DEPRECATED(advice)
#endif

/* <complex.h> would take the names I and complex from the program. */
TSR_EXTENSION typedef float _Complex tsr_complexf_t;
TSR_EXTENSION typedef double _Complex tsr_complexd_t;

#include "tessera/api/routines.h"

/* Python's cffi defines this in the extension modules that it compiles. */
#ifdef _CFFI_
#include "tessera/api/shmem4py.h"
#endif

/* Small operations on a PE of the same node are done in place, by an optimising gcc or clang.
 * ThreadSanitizer would take those for the program's own loads and stores. */
#if (defined(__clang__) || (defined(__GNUC__) && __GNUC__ >= 5)) && defined(__OPTIMIZE__) &&       \
    !defined(__NO_INLINE__) && !defined(TESSERA_NO_INLINE) && !defined(__SANITIZE_THREAD__) &&     \
    !defined(__INTEL_COMPILER) && !defined(__NVCOMPILER) && !defined(__CUDACC__) &&                \
    !defined(__HIP__)
#define TSR_INLINE_ACCESS
#ifdef __has_feature
#if __has_feature(thread_sanitizer)
#undef TSR_INLINE_ACCESS
#endif
#endif
#endif

#ifdef TSR_INLINE_ACCESS
#include "tessera/api/in_place.h"
#include "tessera/api/inline.h"
#endif

#if defined(__cplusplus)
extern "C++" {
/* Admits a class that is laid out as two numbers, as std::complex is. */
template <class TSR_Class> struct tsr_complex {
    typedef TSR_Class tsr_type;
    typedef char
        tsr_is_pair[sizeof(TSR_Class) == 2 * sizeof(typename TSR_Class::value_type) ? 1 : -1];
};

/* The deprecated overloads call deprecated routines. */
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
#include "tessera/api/overloads.h"
#pragma GCC diagnostic pop
}
#elif defined(__STDC_VERSION__) && __STDC_VERSION__ >= 201112L
#include "tessera/api/generics.h"
#include "tessera/api/select.h"
#endif

#endif
