/*
 * A module's parameters: variables that are set as it loads. One whose mode is not 0 is also a file
 * in /sys/module/NAME/parameters. Include <kernel/module.h> for these.
 */
#ifndef KERNEL_MODULE_PARAM_H
#define KERNEL_MODULE_PARAM_H

#include <kernel/compiler.h>

enum param_kind {
	PARAM_SIGNED,
	PARAM_UNSIGNED,
	PARAM_HEX,
	PARAM_BOOL,
	PARAM_INVERSE_BOOL,
	PARAM_POINTER, /* to a string */
	PARAM_STRING,
};

struct module_parameter {
	const char *name;
	void *value;
	unsigned int *count;   /* of an array: where the number of values given goes, or NULL */
	unsigned int capacity; /* of an array; otherwise 0 */
	unsigned int size;     /* of one value */
	unsigned int mode;
	enum param_kind kind;
};

/* Each type that a parameter may have, as its kind and its C type. `bool` may arrive expanded. */
#define PARAM_OF_byte PARAM_UNSIGNED, unsigned char
#define PARAM_OF_short PARAM_SIGNED, short
#define PARAM_OF_ushort PARAM_UNSIGNED, unsigned short
#define PARAM_OF_int PARAM_SIGNED, int
#define PARAM_OF_uint PARAM_UNSIGNED, unsigned int
#define PARAM_OF_hexint PARAM_HEX, unsigned int
#define PARAM_OF_long PARAM_SIGNED, long
#define PARAM_OF_ulong PARAM_UNSIGNED, unsigned long
#define PARAM_OF_ullong PARAM_UNSIGNED, unsigned long long
#define PARAM_OF_bool PARAM_BOOL, bool
#define PARAM_OF__Bool PARAM_OF_bool
#define PARAM_OF_invbool PARAM_INVERSE_BOOL, bool
#define PARAM_OF_charp PARAM_POINTER, char *

/* clang-format off */

/* u64 is unsigned long here, but is accepted for a ullong too. */
#define PARAM_HAS_TYPE(variable, type)						\
	(__builtin_types_compatible_p(__typeof__(variable), type) ||		\
	 (__builtin_types_compatible_p(__typeof__(variable), u64) &&		\
	  __builtin_types_compatible_p(type, unsigned long long)))

#define PARAM_DEFINE(...) PARAM_DEFINE_(__VA_ARGS__)
#define PARAM_DEFINE_(name, variable, count, capacity, size, mode, label, kind, type) \
	_Static_assert(PARAM_HAS_TYPE(variable, type), "parameter " #name " is no " label); \
	_Static_assert((mode) <= 0777 && !((mode) & 0002), "parameter " #name " has a bad mode"); \
	MODULE_INFO(parmtype, #name ":" label);					\
	MODULE_TABLE_ENTRY("__param") static const struct module_parameter __param_##name = { \
		#name, (void *)&(variable), count, capacity, size, mode, kind	\
	}

#define module_param(name, type, mode)						\
	PARAM_DEFINE(name, name, NULL, 0, sizeof(name), mode, #type, PARAM_OF_##type)

#define module_param_named(name, variable, type, mode)				\
	PARAM_DEFINE(name, variable, NULL, 0, sizeof(variable), mode, #type, PARAM_OF_##type)

/* Copies the value into a buffer of `size` bytes. */
#define module_param_string(name, buffer, size, mode)				\
	PARAM_DEFINE(name, (buffer)[0], NULL, 0, size, mode, "string", PARAM_STRING, char)

/* Takes values separated by commas. `count` points at an int, or is NULL. */
#define module_param_array(name, type, count, mode)				\
	PARAM_DEFINE(name, (name)[0], PARAM_COUNT(count), ARRAY_SIZE(name), sizeof((name)[0]), \
		     mode, "array of " #type, PARAM_OF_##type)

#define module_param_array_named(name, array, type, count, mode)		\
	PARAM_DEFINE(name, (array)[0], PARAM_COUNT(count), ARRAY_SIZE(array), sizeof((array)[0]), \
		     mode, "array of " #type, PARAM_OF_##type)

#define PARAM_COUNT(count) _Generic(count, int *: (unsigned int *)(count), default: (count))

/* clang-format on */

#endif
