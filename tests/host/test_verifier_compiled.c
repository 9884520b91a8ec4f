/* The verifier accepts what clang makes of ordinary programs, in few steps. */
#include "verifier/cases.h"
#include <elf.h>
#include <stdio.h>

#define TRACERS 7
#define STEPS_EXPECTED_MAX 50000

static void check_object(const char *path)
{
	static _Alignas(uint64_t) char object[1 << 16];
	const Elf64_Ehdr *header = (const void *)object;
	const Elf64_Shdr *sections;
	FILE *file = fopen(path, "rb");
	int found = 0;

	assert_non_null(file);
	assert_in_range(fread(object, 1, sizeof(object), file), 1, sizeof(object) - 1);
	fclose(file);
	sections = (const void *)(object + header->e_shoff);
	for (const Elf64_Shdr *section = sections; section < sections + header->e_shnum;
	     section++) {
		const char *name =
			object + sections[header->e_shstrndx].sh_offset + section->sh_name;
		struct bpf_insn *insns = (void *)(object + section->sh_offset);
		struct bpf_code code = code_of(insns, section->sh_size / sizeof(*insns));

		if (strstr(name, "tracer/") != name)
			continue;
		for (uint32_t i = 0; i < code.count; i++) {
			if (insns[i].code == BPF_LD_IMM64 && insns[i + 1].imm == MAP_MARK) {
				insns[i].src = BPF_PSEUDO_MAP_IDX;
				insns[i + 1].imm = 0;
			}
		}
		if (verify(&code) || code.steps > STEPS_EXPECTED_MAX)
			fail_msg("%s:\n%s", name, verifier_log);
		found++;
	}
	assert_int_equal(found, TRACERS);
}

static void programs_with_64_bit_arithmetic_are_accepted(void **state)
{
	(void)state;
	check_object(TRACER_OBJECTS "-v1.o");
}

static void programs_with_32_bit_arithmetic_are_accepted(void **state)
{
	(void)state;
	check_object(TRACER_OBJECTS "-v3.o");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(programs_with_64_bit_arithmetic_are_accepted),
		cmocka_unit_test(programs_with_32_bit_arithmetic_are_accepted),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
