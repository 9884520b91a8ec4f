/* What the other headers need in order to be read as C++17. <trace/base.h> includes it. */
#if !defined(TRACE_CXX_H) && defined(__cplusplus)
#define TRACE_CXX_H

/* clang-format off */

/*
 * What lies between these has C's linkage, in any namespace, and C's rules for initialisers: they
 * may leave members out, and convert their values.
 */
#define TRACE_BEGIN_C								\
	extern "C" {								\
	_Pragma("GCC diagnostic push")						\
	_Pragma("GCC diagnostic ignored \"-Wmissing-field-initializers\"")	\
	_Pragma("GCC diagnostic ignored \"-Wnarrowing\"")
#define TRACE_END_C _Pragma("GCC diagnostic pop") }

/* clang-format on */

/* The members that C calls `class`. */
#define TRACE_CLASS class_

/* C's spellings. A C library, or the kernel, may have given them already. */
#ifndef _Static_assert
#define _Static_assert static_assert
#endif
#ifndef _Alignof
#define _Alignof alignof
#endif
#ifndef __builtin_types_compatible_p
#define __builtin_types_compatible_p __is_same
#endif

/* A kernel may include the core's headers inside an extern "C" of its own. */
extern "C++" {

template <typename T> constexpr bool trace_is_signed(T)
{
	if constexpr (__is_enum(T))
		return trace_is_signed((__underlying_type(T))0);
	else
		return __is_same(T, signed char) || __is_same(T, short) || __is_same(T, int) ||
		       __is_same(T, long) || __is_same(T, long long);
}
}

#define TRACE_IS_SIGNED(type) trace_is_signed((type)0)

#endif
