/* The loader's reading of ELF, on a sample module. A stray access is the sanitizers' to catch. */
#include "../../kernel/module/image.h"
#include "support.h"
#include <stdio.h>
#include <stdlib.h>

#define BASE 0xffffffffa0000000UL
#define IMPORT 0xffffffff80100000UL
#define MUTATIONS 20000

static _Alignas(uint64_t) char sample[1 << 20];
static size_t sample_size;
static struct image image;

static int read_sample(void **state)
{
	FILE *file = fopen(SAMPLE_MODULE, "rb");

	(void)state;
	if (!file)
		return -1;
	sample_size = fread(sample, 1, sizeof(sample), file);
	return fclose(file);
}

/* Every block has its exact size. */
static const char *load(const char *bytes, size_t size, uint64_t import)
{
	char *file = memcpy(malloc(size + !size), bytes, size);
	const char *reason = image_open(&image, file, size);

	if (!reason) {
		uint64_t *imports = calloc(image.symbol_count + 1, sizeof(*imports));
		char *memory = calloc(1, image.part_start[IMAGE_PARTS] + 1);

		for (size_t i = 0; i < image.symbol_count; i++)
			imports[i] = import;
		image_info(&image, "missing");
		reason = image_place(&image, memory, BASE, imports);
		free(memory);
		free(imports);
	}
	free(file);
	return reason;
}

static void a_module_has_its_name_and_three_parts_of_whole_pages(void **state)
{
	(void)state;
	assert_null(load(sample, sample_size, IMPORT));
	assert_null(image_open(&image, sample, sample_size));
	assert_string_equal(image_info(&image, "name"), "trace_events_sample");
	assert_null(image_info(&image, "nam"));
	for (int part = 0; part < IMAGE_PARTS; part++) {
		assert_true(image.part_start[part] < image.part_start[part + 1]);
		assert_int_equal(image.part_start[part + 1] % ELF_PAGE_SIZE, 0);
	}
}

static void a_symbol_out_of_reach_is_refused(void **state)
{
	(void)state;
	assert_non_null(strstr(load(sample, sample_size, 1UL << 40), "cannot reach"));
}

static void every_truncation_is_refused(void **state)
{
	(void)state;
	for (size_t size = 0; size < sample_size; size += 1 + size / 200)
		assert_non_null(load(sample, size, IMPORT));
	assert_non_null(load(sample, sample_size - 1, IMPORT));
}

static void damage_is_refused_or_stays_within_bounds(void **state)
{
	size_t table = ((const struct elf_header *)sample)->shoff;
	unsigned seed = 1, refused = 0;

	(void)state;
	for (int i = 0; i < MUTATIONS; i++) {
		size_t from = i % 2 ? table : 0, at = from + rand_r(&seed) % (sample_size - from);
		char was = sample[at];

		sample[at] = (char)rand_r(&seed);
		refused += load(sample, sample_size, IMPORT) != NULL;
		sample[at] = was;
	}
	assert_in_range(refused, MUTATIONS / 20, MUTATIONS - 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_module_has_its_name_and_three_parts_of_whole_pages),
		cmocka_unit_test(a_symbol_out_of_reach_is_refused),
		cmocka_unit_test(every_truncation_is_refused),
		cmocka_unit_test(damage_is_refused_or_stays_within_bounds),
	};

	return cmocka_run_group_tests(tests, read_sample, NULL);
}
