/* libFuzzer's way in. */
#include "fuzz.h"
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static unsigned long accepted_inputs;
static bool accepted;

void fuzz_fail(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vfprintf(stderr, format, arguments);
	va_end(arguments);
	fputc('\n', stderr);
	abort();
}

void fuzz_accepted(void)
{
	accepted = true;
}

struct trace_span fuzz_copy(struct trace_span text)
{
	size_t length = trace_span_length(text);
	char *copy = memcpy(malloc(length), text.at, length);

	return (struct trace_span){ copy, copy + length };
}

void fuzz_release(struct trace_span copy)
{
	free((void *)copy.at);
}

static void report(void)
{
	fprintf(stderr, "stat::accepted_inputs: %lu\n", accepted_inputs);
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	(void)argc;
	(void)argv;
	/* The host tests' code asserts through cmocka, which is silent outside a test. */
	setenv("CMOCKA_TEST_ABORT", "1", 1);
	return atexit(report);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	accepted = false;
	fuzz((struct trace_span){ (const char *)data, (const char *)data + size });
	accepted_inputs += accepted;
	return 0;
}
