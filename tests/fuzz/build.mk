# libFuzzer targets: each tests/fuzz/fuzz_NAME.c becomes $(BUILD)/fuzz/fuzz_NAME.
# They share one archive, from which each takes what it needs.

FUZZ_BUILD := $(BUILD)/fuzz
FUZZ_CFLAGS = $(HOST_TEST_CFLAGS) -Iuser -ffreestanding -fno-pie -fno-strict-aliasing \
	-Wno-missing-field-initializers -Wno-unknown-attributes

FUZZ_MAINS := $(sort $(wildcard tests/fuzz/fuzz_*.c))
FUZZ_TARGETS := $(FUZZ_MAINS:tests/fuzz/%.c=$(FUZZ_BUILD)/%)
FUZZ_SUBJECTS := $(patsubst %,$(FUZZ_BUILD)/%.o,$(CORE_SOURCES) $(wildcard \
	kernel/bpf/verifier/*.c kernel/bpf/prototypes.c kernel/lib/licence.c arch/x86_64/bpf/*.c \
	user/dtrace/d_*.c kernel/process/exec_elf*.c fs/initramfs/*.c fs/ramfs/dir.c) \
	$(addprefix kernel/bpf/btf/,check.c read.c) \
	$(addprefix kernel/module/,image.c link.c parameters.c) \
	$(wildcard kernel/probes/place*.c) arch/x86_64/probes/registers.c \
	$(addprefix kernel/probes/,fetch_parse.c layout.c user/place.c) \
	$(addprefix fs/vfs/,create.c remove.c walk.c path.c inode.c))
FUZZ_SUPPORT := $(patsubst %,$(FUZZ_BUILD)/%.o,tests/host/support.c tests/host/port/host_port.c \
	tests/host/port/heap.c \
	$(wildcard tests/host/bpf/*.c) $(filter-out $(FUZZ_MAINS),$(wildcard tests/fuzz/*.c)))

# Only the product's branches guide the search, and count as coverage. fuzz_probe.c includes some.
$(FUZZ_SUBJECTS) $(FUZZ_BUILD)/tests/fuzz/fuzz_probe.c.o: FUZZ_COVERAGE := -fsanitize=fuzzer-no-link

$(FUZZ_BUILD)/%.c.o: %.c tests/fuzz/build.mk
	@mkdir -p $(@D)
	clang $(FUZZ_CFLAGS) $(HOST_SANITIZERS) $(FUZZ_COVERAGE) -MMD -MP -c $< -o $@

$(FUZZ_BUILD)/shared.a: $(FUZZ_SUBJECTS) $(FUZZ_SUPPORT)
	rm -f $@
	$(AR) qcsT $@ $^

$(FUZZ_TARGETS): $(FUZZ_BUILD)/%: $(FUZZ_BUILD)/tests/fuzz/%.c.o $(FUZZ_BUILD)/shared.a
	clang $(HOST_SANITIZERS) -fsanitize=fuzzer -no-pie $(filter %.o,$^) $(filter %.a,$^) \
		$(FUZZ_LDFLAGS) -lcmocka -o $@

# Named outright, since the archive has another emit().
$(FUZZ_BUILD)/fuzz_d: $(FUZZ_BUILD)/user/dtrace/d_emit.c.o

# As in the kernel, maps must lie further from 0 than the verifier's NEAR, or their addresses wrap.
$(FUZZ_BUILD)/fuzz_bpf: FUZZ_LDFLAGS := -Wl,-Ttext-segment=0x50000000

# The VFS's files hold system calls too, which name much of the kernel. A call of what is left
# unresolved crashes, and so fails the test.
$(FUZZ_BUILD)/fuzz_initramfs: FUZZ_LDFLAGS := -Wl,--unresolved-symbols=ignore-all

.PHONY: fuzzers
fuzzers: $(FUZZ_TARGETS)

-include $(if $(wildcard $(FUZZ_BUILD)),$(shell find $(FUZZ_BUILD) -name '*.c.d'))

# A program needs libc's <linux/errno.h>, and not the one for modules.
$(FUZZ_BUILD)/user/%: FUZZ_CFLAGS := $(subst -Iinclude,-idirafter include,$(FUZZ_CFLAGS))
