#include "support.h"
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#define assert_like_libc(...)                                                     \
	do {                                                                      \
		char ours[200], libc[200];                                        \
		assert_int_equal(trace_snprintf(ours, sizeof(ours), __VA_ARGS__), \
				 snprintf(libc, sizeof(libc), __VA_ARGS__));      \
		assert_string_equal(ours, libc);                                  \
	} while (0)

static void integers_print_as_libc_prints_them(void **state)
{
	static const long long values[] = { 0,	  1,	 -1,	  9,	     10,       255,
					    -300, 70000, INT_MIN, LLONG_MIN, LLONG_MAX };

	(void)state;
	for (size_t i = 0; i < TRACE_COUNT(values); i++) {
		long long big = values[i];
		int small = (int)big;

		assert_like_libc("%d|%5d|%-5d|%05d|%+d|% d|%.3d|%8.3i|%.0d", small, small, small,
				 small, small, small, small, small, small);
		assert_like_libc("%u|%x|%X|%#x|%#010x|%o|%#o|%hd|%hhu", small, small, small, small,
				 small, small, small, (short)small, (unsigned char)small);
		assert_like_libc("%lld|%llu|%016llx|%ld|%zu|%*d|%*d", big, big, big, (long)big,
				 (size_t)big, 7, small, -7, small);
	}
}

static void strings_print_as_libc_prints_them(void **state)
{
	(void)state;
	assert_like_libc("%s|%8s|%-8s|%.2s|%.*s|%c|%3c|%%|%s", "abc", "abc", "abc", "abc", 1, "abc",
			 'x', 'y', "");
}

static void text_that_does_not_fit_is_cut_and_counted(void **state)
{
	char small[4];

	(void)state;
	assert_int_equal(trace_snprintf(small, sizeof(small), "%s%d", "abc", 1234), 7);
	assert_string_equal(small, "abc");
	assert_int_equal(trace_snprintf(NULL, 0, "%5d", 1), 5);
}

static void every_size_of_buffer_gets_the_same_start(void **state)
{
	const char *format = "pid=%d comm=%s %s%% of %d, %d: %5u%s";

	(void)state;
	for (size_t size = 1; size < 120; size++) {
		char *ours = malloc(size), libc[120]; /* of its exact size, for ASan */

		assert_int_equal(trace_snprintf(ours, size, format, INT_MIN,
						"a name of some length", "tab\there", 7, 1000000,
						42, ""),
				 snprintf(libc, size, format, INT_MIN, "a name of some length",
					  "tab\there", 7, 1000000, 42, ""));
		assert_string_equal(ours, libc);
		free(ours);
	}
}

static void a_special_character_is_found_at_any_place_in_a_string(void **state)
{
	static const char *const forms[][2] = {
		{ "", "" }, { "%", "%" }, { "\n", "\\n" }, { "\x7f", "\\x7f" }, { "\xe9", "\xe9" }
	};
	char string[80], expected[80];

	(void)state;
	for (int place = 0; place < 3 * TRACE_RUN_MAX; place++) {
		for (size_t i = 0; i < TRACE_COUNT(forms); i++) {
			struct trace_text *text = fresh_text();

			assert_true(snprintf(string, 80, "%*s%s.", place, "", forms[i][0]) > 0);
			assert_true(snprintf(expected, 80, "%*s%s.", place, "", forms[i][1]) > 0);
			text->escape = true;
			trace_printf(text, "%s", string);
			assert_string_equal(shown(), expected);
			trace_puts(fresh_text(), string);
			assert_string_equal(shown(), string);
		}
	}
}

static void decimals_are_right_around_every_power_of_ten(void **state)
{
	uint64_t power = 1;
	char libc[40];

	(void)state;
	for (int digits = 1; digits <= TRACE_DECIMAL_MAX; digits++, power *= 10) {
		const uint64_t values[] = { power - 1, power, power + 1, UINT64_MAX / power };

		for (size_t i = 0; i < TRACE_COUNT(values); i++) {
			char own[TRACE_DECIMAL_MAX + 1];

			*trace_write_decimal(own, values[i], 5) = '\0';
			assert_true(snprintf(libc, sizeof(libc), "%5lu", values[i]) > 0);
			assert_string_equal(own, libc);
		}
	}
}

static void pointers_print_whole_or_as_symbols(void **state)
{
	void *inside = (void *)(PORT_SYMBOL_START + 0x10), *outside = (void *)0xabc;

	(void)state;
	trace_printf(fresh_text(), "%p %ps %pS %pS|%-16ps|", outside, inside, inside, outside,
		     inside);
	assert_string_equal(
		shown(),
		"0000000000000abc known_function known_function+0x10/0x80 0xabc|known_function  |");
}

static void numbers_are_parsed_whole_with_white_space_around(void **state)
{
	static const struct {
		const char *text;
		unsigned base;
		int err;
		uint64_t value;
	} cases[] = {
		{ " +12\r\n", 10, 0, 12 },
		{ "010", 10, 0, 10 },
		{ "010", 0, 0, 8 },
		{ "0XfF", 0, 0, 255 },
		{ "18446744073709551615", 10, 0, UINT64_MAX },
		{ "18446744073709551616", 10, -TRACE_ERANGE, 0 },
		{ "0x1", 10, -TRACE_EINVAL, 0 },
		{ "0x", 0, -TRACE_EINVAL, 0 },
		{ "08", 0, -TRACE_EINVAL, 0 },
		{ "-1", 10, -TRACE_EINVAL, 0 },
		{ "1 2", 10, -TRACE_EINVAL, 0 },
		{ "\n", 10, -TRACE_EINVAL, 0 },
	};

	(void)state;
	for (size_t i = 0; i < TRACE_COUNT(cases); i++) {
		uint64_t value = 0;

		assert_int_equal(trace_parse_number(trace_span_of(cases[i].text), cases[i].base,
						    &value, &error),
				 cases[i].err);
		assert_int_equal(value, cases[i].value);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(integers_print_as_libc_prints_them),
		cmocka_unit_test(strings_print_as_libc_prints_them),
		cmocka_unit_test(text_that_does_not_fit_is_cut_and_counted),
		cmocka_unit_test(every_size_of_buffer_gets_the_same_start),
		cmocka_unit_test(a_special_character_is_found_at_any_place_in_a_string),
		cmocka_unit_test(decimals_are_right_around_every_power_of_ten),
		cmocka_unit_test(pointers_print_whole_or_as_symbols),
		cmocka_unit_test(numbers_are_parsed_whole_with_white_space_around),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
