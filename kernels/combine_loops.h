/* The arithmetic that the C and CUDA versions share. A loop takes every `step`th element from `first` on. */
#ifndef HEDDLE_COMBINE_LOOPS_H
#define HEDDLE_COMBINE_LOOPS_H

#include <heddle/combine_kernels.h>
#include <math.h>
#include <stdint.h>

#ifdef __CUDACC__
#define COMBINE_INLINE static __device__ __forceinline__
#else
#define COMBINE_INLINE static inline __attribute__((always_inline))
#endif

enum { COMBINE_SUM = 1, COMBINE_PRODUCT, COMBINE_MIN, COMBINE_MAX, COMBINE_AND, COMBINE_OR, COMBINE_XOR };
enum { TYPE_I8, TYPE_U8, TYPE_I32, TYPE_U32, TYPE_I64, TYPE_U64, TYPE_F32, TYPE_F64 };

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types */
#define COMBINE_CASE(combine, T, result)                                                                     \
    case combine:                                                                                            \
        for (size_t i = first; i < count; i += step) {                                                       \
            const T a = into[i], b = from[i];                                                                \
            into[i] = (T)(result);                                                                           \
        }                                                                                                    \
        break;

#define COMBINE_LOOP(T, cases)                                                                               \
    COMBINE_INLINE void combine_##T(int combine, T *__restrict__ into, const T *__restrict__ from,           \
                                    size_t first, size_t count, size_t step) {                               \
        switch (combine) { cases default : break; }                                                          \
    }

/* Sums and products are taken without sign, where overflow is defined. */
#define COMBINE_INTEGERS(T, U)                                                                               \
    COMBINE_LOOP(T, COMBINE_CASE(COMBINE_SUM, T, (U)a + (U)b) COMBINE_CASE(COMBINE_PRODUCT, T, (U)a *(U)b)   \
                        COMBINE_CASE(COMBINE_MIN, T, b < a ? b : a)                                          \
                            COMBINE_CASE(COMBINE_MAX, T, b > a ? b : a) COMBINE_CASE(COMBINE_AND, T, a &b)   \
                                COMBINE_CASE(COMBINE_OR, T, a | b) COMBINE_CASE(COMBINE_XOR, T, a ^ b))

/* Processors differ in which NaN they give, so each is replaced. */
#define COMBINE_FLOATS(T)                                                                                    \
    COMBINE_INLINE T plain_##T(T x) { return isnan(x) ? (T)NAN : x; }                                        \
    COMBINE_INLINE int below_##T(T x, T y) { return x < y || (x == y && signbit(x)); }                       \
    COMBINE_LOOP(                                                                                            \
        T, COMBINE_CASE(COMBINE_SUM, T, plain_##T(a + b)) COMBINE_CASE(COMBINE_PRODUCT, T, plain_##T(a *b))  \
               COMBINE_CASE(COMBINE_MIN, T, plain_##T(isnan(b) || below_##T(b, a) ? b : a))                  \
                   COMBINE_CASE(COMBINE_MAX, T, plain_##T(isnan(b) || below_##T(a, b) ? b : a)))

#define COMBINE_TYPE(type, T)                                                                                \
    case type: combine_##T(combine, (T *)into, (const T *)from, first, count, step); break;
/* NOLINTEND(bugprone-macro-parentheses) */

COMBINE_INTEGERS(int8_t, uint8_t)
COMBINE_INTEGERS(uint8_t, uint8_t)
COMBINE_INTEGERS(int32_t, uint32_t)
COMBINE_INTEGERS(uint32_t, uint32_t)
COMBINE_INTEGERS(int64_t, uint64_t)
COMBINE_INTEGERS(uint64_t, uint64_t)
COMBINE_FLOATS(float)
COMBINE_FLOATS(double)

COMBINE_INLINE void combine_strided(int combine, int type, void *into, const void *from, size_t first,
                                    size_t count, size_t step) {
    switch (type) {
        COMBINE_TYPE(TYPE_I8, int8_t)
        COMBINE_TYPE(TYPE_U8, uint8_t)
        COMBINE_TYPE(TYPE_I32, int32_t)
        COMBINE_TYPE(TYPE_U32, uint32_t)
        COMBINE_TYPE(TYPE_I64, int64_t)
        COMBINE_TYPE(TYPE_U64, uint64_t)
        COMBINE_TYPE(TYPE_F32, float)
        COMBINE_TYPE(TYPE_F64, double)
    default: break;
    }
}

#endif
