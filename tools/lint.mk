# make lint [FILES='kernel/mm user/sh/parse.c']
#
# Compiling and clang-tidy are slow, so each source has a stamp that depends on its headers.
# The other checks take seconds over the whole tree.

.PHONY: lint lint-all lint-format lint-compile lint-boundaries lint-python lint-shell

FILES ?= $(filter-out build $(BUILD),$(wildcard *)) .ci
LINT := $(BUILD)/lint$(if $(TRACEKERN_TORTURE),/full)
LINT_FILES = $(patsubst ./%,%,$(sort $(shell find $(FILES) -name __pycache__ -prune -o -type f -print)))

# Scripts without an extension are known by their first line.
lint_scripts = $(shell awk 'FNR == 1 { if (/^.!.*$(1)/) print FILENAME; nextfile }' \
	$(filter-out %.c %.cpp %.h %.py,$(LINT_FILES)) </dev/null)

LINT_C = $(filter %.c %.cpp %.h,$(LINT_FILES))
LINT_PYTHON = $(strip $(filter %.py,$(LINT_FILES)) $(call lint_scripts,python))
LINT_TYPED_PYTHON = $(filter-out tests/%,$(LINT_PYTHON))
LINT_SHELL = $(call lint_scripts,[\/ ](ba)?sh)

lint: dependencies
	@$(MAKE) --silent --keep-going --output-sync=target $(PARALLEL) lint-all

lint-all: lint-format lint-compile lint-boundaries lint-python lint-shell

lint-format:
	$(if $(LINT_C),clang-format --dry-run --Werror $(LINT_C))

lint-boundaries: $(BUILD)/tracekern.elf
	CROSS_COMPILE='$(CROSS_COMPILE)' JOINT_FILES='$(JOINT_FILES)' \
		$(PYTHON) tools/layers.py check $(BUILD)

lint-python:
	$(if $(LINT_PYTHON),flake8 $(LINT_PYTHON))
	$(if $(LINT_TYPED_PYTHON),mypy --cache-dir=$(LINT)/mypy --no-error-summary $(LINT_TYPED_PYTHON))

lint-shell:
	$(if $(LINT_SHELL),shellcheck $(LINT_SHELL))

lint-compile: $(patsubst %,$(LINT)/%.ok,$(filter %.c %.cpp,$(LINT_FILES)))

# clang-tidy sees the compiler's flags, and leaves warnings to it. Its analyzer takes as long as all
# its other checks together, so only the full size has that.
TIDY_OPTIONS := $(if $(TRACEKERN_TORTURE),,'--checks=-clang-analyzer-*')
TIDY_FLAGS := -w -fno-caret-diagnostics -Xclang -analyzer-config -Xclang max-nodes=45000
# A probe must take all of its tracepoint's arguments, whichever it uses.
MODULE_LINT_CFLAGS = $(KERNEL_CFLAGS) -Wno-unused-parameter -I$(<D) -DMODULE \
	-DKBUILD_MODNAME='"lint"' -DMODULE_VERMAGIC='"lint"'
MUSL_INCLUDES := -nostdlibinc -isystem /usr/include/x86_64-linux-musl

$(LINT)/%: LINT_CC = $(CROSS_COMPILE)gcc
$(LINT)/%: LINT_CFLAGS = $(KERNEL_CFLAGS)
$(LINT)/tests/host/%: LINT_CC = gcc
$(LINT)/tests/host/%: LINT_CFLAGS = $(HOST_TEST_CFLAGS)
$(LINT)/tests/fuzz/%: LINT_CC = clang
$(LINT)/tests/fuzz/%: LINT_CFLAGS = $(FUZZ_CFLAGS)
$(LINT)/user/%: LINT_CFLAGS = $(USER_CFLAGS)
$(LINT)/tests/guest/% $(LINT)/tests/bench/%: LINT_CFLAGS = $(GUEST_TEST_CFLAGS)
$(LINT)/user/%: LINT_CC = musl-gcc
$(LINT)/tests/guest/% $(LINT)/tests/bench/%: LINT_CC = musl-gcc
$(LINT)/user/%: TIDY_INCLUDES = $(MUSL_INCLUDES)
$(LINT)/tests/guest/% $(LINT)/tests/bench/%: TIDY_INCLUDES = $(MUSL_INCLUDES)
$(LINT)/tests/guest/kernel/glibc/%: LINT_CC = gcc
$(LINT)/tests/guest/kernel/glibc/%: TIDY_INCLUDES =

# A libbpf program includes the skeleton that is made from its BPF half.
LIBBPF_LINT := $(LIBBPF_PROGRAMS:$(BUILD)/%=$(LINT)/%.c.ok)
BPF_LINT := $(LIBBPF_LINT:.c.ok=.bpf.c.ok)
$(LIBBPF_LINT): $(LIBBPF_PROGRAMS:%=%.skel.h)
$(LIBBPF_LINT): LINT_CC = gcc
$(LIBBPF_LINT): LINT_CFLAGS = $(LIBBPF_CFLAGS) -isystem $(BUILD)/$(<D)
$(BPF_LINT): LINT_CC = clang
$(BPF_LINT): LINT_CFLAGS = $(BPF_CFLAGS)
$(LIBBPF_LINT) $(BPF_LINT): TIDY_INCLUDES =

$(LINT)/tools/export/%: LINT_CC = $(HOST_CC)
$(LINT)/tools/export/%: LINT_CFLAGS = $(EXPORTER_CFLAGS)

$(LINT)/tests/bench/host/%: LINT_CC = gcc
$(LINT)/tests/bench/host/%: LINT_CFLAGS = $(HOST_BENCH_CFLAGS)
$(LINT)/tests/bench/host/%: TIDY_INCLUDES =

MODULE_LINT := $(patsubst %,$(LINT)/%.ok,$(wildcard include/linux/*.h \
	$(addsuffix /modules/*.c,samples tests/bench tests/guest tests/guest/*)))
$(MODULE_LINT): LINT_CC = $(CROSS_COMPILE)gcc
$(MODULE_LINT): LINT_CFLAGS = $(MODULE_LINT_CFLAGS)
$(MODULE_LINT): TIDY_INCLUDES =

$(LINT)/samples/riscv/% $(LINT)/tests/tools/first_page/%: LINT_CC = riscv64-unknown-elf-gcc
$(LINT)/samples/riscv/% $(LINT)/tests/tools/first_page/%: LINT_CFLAGS = -std=gnu11 -ffreestanding -Iinclude -Isamples/riscv -Iports/arch
$(LINT)/samples/riscv/% $(LINT)/tests/tools/first_page/%: TIDY_INCLUDES = --target=riscv64-unknown-elf

$(LINT)/tests/tools/frames/% $(LINT)/ports/ready/%: LINT_CFLAGS = -std=gnu11 -ffreestanding -Iinclude

$(LINT)/tests/collections/%: LINT_CC = gcc
$(LINT)/tests/collections/%: LINT_CFLAGS = $(GUEST_TEST_CFLAGS)

# The ready files for other kernels' architectures, and the kernel that tests them.
$(LINT)/ports/arch/% $(LINT)/tests/tools/patched_kernel/%: LINT_CFLAGS = -std=gnu11 -ffreestanding \
	-fno-pie -Wno-unused-parameter -DTRACE_WITH_FUNCTIONS=1 -DTRACE_UNTRACED -Iinclude -Iports/arch \
	-Itests/tools/patched_kernel
$(LINT)/ports/arch/riscv.c.ok: LINT_CC = riscv64-unknown-elf-gcc
$(LINT)/ports/arch/riscv.c.ok: TIDY_INCLUDES = --target=riscv64-unknown-elf

$(LINT)/%.cpp.ok: LINT_CC = $(CROSS_COMPILE)g++
$(LINT)/%.cpp.ok: LINT_CFLAGS = -std=c++17 -ffreestanding -fno-exceptions -fno-rtti -Iinclude -I$(<D) \
	$(LINT_TARGET)
$(LINT)/samples/i386/%: LINT_TARGET = -m32 -march=i686 -fno-pie -Iports/arch

$(LINT)/%.ok: % .clang-tidy tools/lint.mk
	mkdir -p $(@D)
	$(LINT_CC) -Wall -Wextra -Werror $(LINT_CFLAGS) -fsyntax-only \
		-MMD -MP -MT $@ -MF $(@:.ok=.d) $<
	clang-tidy --quiet $(TIDY_OPTIONS) $< -- $(LINT_CFLAGS) $(TIDY_FLAGS) $(TIDY_INCLUDES)
	touch $@

-include $(if $(wildcard $(LINT)),$(shell find $(LINT) -name '*.c.d' -o -name '*.cpp.d'))
