# Each samples/modules/NAME.c becomes $(BUILD)/modules/NAME.ko, by the command that users run.
# The image gets a copy without debug sections.

SAMPLE_SOURCES := $(call built,$(wildcard samples/modules/*.c))
SAMPLE_MODULES := $(SAMPLE_SOURCES:samples/%.c=$(BUILD)/%.ko)

$(BUILD)/modules/%.ko: samples/modules/%.c $(wildcard samples/modules/*.h) $(SDK)/cflags \
		tools/tracekern/module.py
	@mkdir -p $(@D)
	CROSS_COMPILE='$(CROSS_COMPILE)' $(PYTHON) tracekern module $< -o $@

# `make bpf-samples` turns each samples/bpf/NAME.c and NAME.bpf.c into the program
# $(BUILD)/samples/bpf/NAME. The rules serve any such pair in the tree.

BPFTOOL ?= $(firstword $(wildcard /usr/sbin/bpftool) bpftool)
BPF_CFLAGS := -target bpf -O2 -g -Wall -Wextra -Wno-unused-parameter -Werror \
	-idirafter /usr/include/x86_64-linux-gnu
LIBBPF_CFLAGS := -std=gnu11 -O2 -g -Wall -Wextra -Werror -fno-omit-frame-pointer
libbpf_programs = $(patsubst %.bpf.c,$(BUILD)/%,$(wildcard $(1)/*.bpf.c))

.PHONY: bpf-samples
bpf-samples: $(call libbpf_programs,samples/bpf)

.PRECIOUS: $(BUILD)/%.bpf.o $(BUILD)/%.skel.h

$(BUILD)/%.bpf.o: %.bpf.c
	@mkdir -p $(@D)
	clang $(BPF_CFLAGS) -MMD -MP -c $< -o $@

$(BUILD)/%.skel.h: $(BUILD)/%.bpf.o
	$(BPFTOOL) gen skeleton $< name $(subst -,_,$(*F))_bpf >$@

LIBBPF_PROGRAMS := $(call libbpf_programs,samples/bpf) $(call libbpf_programs,tests/guest/bpf/libbpf)

# Not static, since Debian 13's libelf.a lacks some of its own functions.
$(LIBBPF_PROGRAMS): $(BUILD)/%: %.c $(BUILD)/%.skel.h
	gcc $(LIBBPF_CFLAGS) -isystem $(@D) -MMD -MP -o $@ $< -lbpf

-include $(wildcard $(LIBBPF_PROGRAMS:%=%.d) $(LIBBPF_PROGRAMS:%=%.bpf.d))
