# The kernel: $(BUILD)/tracekern.elf. And $(SDK), which is all that building a module for it takes.

KERNEL_CC := $(CROSS_COMPILE)gcc
KERNEL_LD := $(CROSS_COMPILE)ld
KERNEL_NM := $(CROSS_COMPILE)nm
KERNEL_OBJDUMP := $(CROSS_COMPILE)objdump
KERNEL_OBJCOPY := $(CROSS_COMPILE)objcopy
PAHOLE ?= pahole
KERNEL_BUILD := $(BUILD)/kernel
KERNEL_RELEASE := $(patsubst RELEASE="%",%,$(filter RELEASE=%, \
	$(subst UTS_RELEASE ,RELEASE=,$(file <include/kernel/uts.h))))
KERNEL_INCLUDES := include arch/x86_64/include kernel/tracing
SDK := $(BUILD)/sdk

# Flags that clang-tidy understands too. They leave nothing to a distribution's defaults.
KERNEL_CODE_FLAGS := -std=gnu11 -O2 -g -ffreestanding $(KERNEL_INCLUDES:%=-I%) \
	-march=x86-64 -mtune=generic -mcmodel=kernel -mno-red-zone -mgeneral-regs-only \
	-fno-pie -fno-stack-protector -fno-stack-clash-protection -fcf-protection=none \
	-fno-asynchronous-unwind-tables \
	-fno-omit-frame-pointer -fno-strict-aliasing -fno-delete-null-pointer-checks -fno-common \
	-DTRACE_WITH_FILTERS=$(if $(filter analysis,$(BUILT_LAYERS)),1,0) \
	-DTRACE_WITH_FUNCTIONS=$(if $(filter functions,$(BUILT_LAYERS)),1,0) \
	$(if $(filter latency,$(BUILT_LAYERS)),-DWITH_IRQ_SITES) $(KERNEL_DEFINES)
KERNEL_CFLAGS := $(KERNEL_CODE_FLAGS) -Wall -Wextra -Werror

# The entry code aligns stacks to 8 bytes. A frame of at most half a page cannot step over a
# stack's guard page.
KERNEL_STACK_FLAGS := -mpreferred-stack-boundary=3 -Wframe-larger-than=2048

# Each function starts with a NOP, listed in __mcount_loc. Not the tracer's own, nor the smallest.
# A tail call would drop its caller from stacks, and give a function the wrong parent.
ENTRY_FLAGS := $(if $(filter functions,$(BUILT_LAYERS)),-pg -mfentry -mnop-mcount -mrecord-mcount \
	-fno-optimize-sibling-calls)
UNTRACED := kernel/trace/% include/trace/% kernel/functions/% kernel/probes/% arch/x86_64/probes/% \
	kernel/latency/% kernel/lib/string.c
# BTF is made from the debugging information, which otherwise has only the types that code uses.
ALL_TYPES := include/trace/events/% kernel/bpf/btf/names.c
KERNEL_GCC_FLAGS = $(KERNEL_CFLAGS) $(KERNEL_STACK_FLAGS) -MMD -MP \
	$(if $(filter $(ALL_TYPES),$<),-fno-eliminate-unused-debug-types) \
	$(if $(filter $(UNTRACED),$<),,$(ENTRY_FLAGS))
KERNEL_LDFLAGS := -T linker.ld -nostdlib -z max-page-size=4096 -z noexecstack --build-id=none

# A warning stops a module's build only if the module would crash. Of the host's headers, a module
# sees only the compiler's own.
MODULE_CFLAGS := $(KERNEL_CODE_FLAGS) $(KERNEL_STACK_FLAGS) $(ENTRY_FLAGS) -DMODULE \
	-nostdinc -iwithprefix include -Wall -Werror=incompatible-pointer-types -Werror=implicit-function-declaration \
	-Werror=implicit-int

KERNEL_FOLDERS := arch/x86_64 arch/x86_64/* kernel kernel/* kernel/*/* fs fs/* fs/*/*
KERNEL_SOURCES := $(call built,$(wildcard $(KERNEL_FOLDERS:%=%/*.c)))
KERNEL_ASSEMBLY := $(call built,$(wildcard $(KERNEL_FOLDERS:%=%/*.S)))
KERNEL_EVENT_HEADERS := $(call built,$(wildcard include/trace/events/*.h))
KERNEL_PARTS := $(patsubst %,$(KERNEL_BUILD)/%.o,$(KERNEL_ASSEMBLY) $(KERNEL_SOURCES) \
	$(KERNEL_EVENT_HEADERS))
KERNEL_OBJECTS := $(KERNEL_PARTS) $(KERNEL_BUILD)/vermagic.o

$(KERNEL_BUILD)/%.o: % kernel/build.mk $(BUILD)/layers
	@mkdir -p $(@D)
	$(KERNEL_CC) $(KERNEL_GCC_FLAGS) -c $< -o $@

# This defines a header's events, so adding one takes no more than the header.
$(KERNEL_BUILD)/%.h.o: %.h kernel/build.mk $(BUILD)/layers
	@mkdir -p $(@D)
	$(KERNEL_CC) $(KERNEL_GCC_FLAGS) -DCREATE_TRACE_POINTS -c -x c $< -o $@

# So that a source that is removed leaves the image too.
$(KERNEL_BUILD)/objects: FORCE
	@$(call write_if_changed,printf '%s\n' $(KERNEL_PARTS))

below = $(foreach path,$(1),$(path) $(call below,$(wildcard $(path)/*)))

# The folders are prerequisites too, since removing a header changes only their times.
$(SDK)/cflags: $(call below,$(KERNEL_INCLUDES)) tools/make_sdk.py kernel/build.mk $(BUILD)/layers
	@$(PYTHON) tracekern --version >/dev/null # in one line, refuses a Python that will not do
	$(PYTHON) tools/make_sdk.py $(SDK) $(KERNEL_BUILD)/vermagic.c $(KERNEL_RELEASE) $(MODULE_CFLAGS)

$(KERNEL_BUILD)/vermagic.o: $(SDK)/cflags
	$(KERNEL_CC) $(KERNEL_CFLAGS) -c $(@:.o=.c) -o $@

# The image holds its own symbol table. The first link learns the names, and so the table's size;
# the table's addresses are left for the second link to fill in, or are below it and do not move.
EARLY_LINK = $(KERNEL_LD) $(KERNEL_LDFLAGS) $(KERNEL_OBJECTS) \
	$(foreach name,table count names,--defsym=symbol_$(name)=__end_rodata)

$(KERNEL_BUILD)/first.elf: $(KERNEL_OBJECTS) $(KERNEL_BUILD)/objects linker.ld
	$(EARLY_LINK) --strip-debug --emit-relocs -o $@

# pahole matches functions to symbols by name, so it could give one the prototype of a namesake
# that was inlined away. Names that are defined twice are left out, by removing their symbols.
FUNCTION_NAME := \w[^(=;]*[ *]\K\w+(?=\([^;]*$$)
KERNEL_HEADERS = $(filter-out include/linux/%,$(filter %.h,$(call below,include arch kernel fs)))
DEFINED_TWICE = { grep -hoP '^$(FUNCTION_NAME)' $(KERNEL_SOURCES); \
	grep -hoP '^static $(FUNCTION_NAME)' $(KERNEL_HEADERS); } | sort | uniq -d

# BTF holds no addresses, and lies just before the symbol table, so it moves nothing more.
$(KERNEL_BUILD)/btf.o: $(KERNEL_OBJECTS) $(KERNEL_BUILD)/objects linker.ld
	$(EARLY_LINK) -o $(@:.o=.elf)
	$(KERNEL_OBJCOPY) $$($(DEFINED_TWICE) | sed 's/^/--strip-symbol=/') $(@:.o=.elf)
	$(PAHOLE) --btf_gen_floats --skip_encoding_btf_vars --btf_encode_detached=$(@:.o=.bin) $(@:.o=.elf)
	printf '.section .BTF, "a"\n.incbin "%s"\n' $(@:.o=.bin) | $(CROSS_COMPILE)as -o $@

$(KERNEL_BUILD)/symbols.s: $(KERNEL_BUILD)/first.elf tools/gen_symbols.py tools/check_notrace.py
	$(PYTHON) tools/check_notrace.py $(KERNEL_NM) $(KERNEL_OBJDUMP) $<
	$(PYTHON) tools/gen_symbols.py $(KERNEL_NM) $< $@

$(KERNEL_BUILD)/symbols.o: $(KERNEL_BUILD)/symbols.s
	$(KERNEL_CC) -c $< -o $@

$(BUILD)/tracekern.elf: $(KERNEL_OBJECTS) $(KERNEL_BUILD)/symbols.o linker.ld \
		$(if $(filter bpf,$(BUILT_LAYERS)),$(KERNEL_BUILD)/btf.o)
	$(KERNEL_LD) $(KERNEL_LDFLAGS) $(filter %.o,$^) -o $@

-include $(KERNEL_OBJECTS:.o=.d)
