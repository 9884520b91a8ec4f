# The tracing core as a host library, under ASan and UBSan, and its cmocka tests.

HOST_BUILD := $(BUILD)/host
HOST_CC ?= gcc
HOST_TEST_CFLAGS := -std=gnu11 -O1 -g -Wall -Wextra -Werror -D_GNU_SOURCE -pthread \
	-Iinclude -Iarch/x86_64/include -Itests/host/port \
	-DSAMPLE_MODULE='"$(BUILD)/modules/trace-events-sample.ko"' \
	-DTRACER_OBJECTS='"$(HOST_BUILD)/tracers"'
HOST_SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all

HOST_TEST_SOURCES := $(sort $(wildcard tests/host/*.c tests/host/port/*.c))
HOST_TEST_MAINS := $(filter tests/host/test_%,$(HOST_TEST_SOURCES))
HOST_TESTS := $(HOST_TEST_MAINS:tests/host/%.c=$(HOST_BUILD)/%)
CORE_SOURCES := $(filter-out kernel/trace/function/%,$(wildcard kernel/trace/*.c kernel/trace/*/*.c))
HOST_LIBRARY := $(patsubst %,$(HOST_BUILD)/%.o,$(CORE_SOURCES) \
	$(filter-out $(HOST_TEST_MAINS),$(HOST_TEST_SOURCES)))

$(HOST_BUILD)/%.c.o: %.c tests/host/build.mk
	@mkdir -p $(@D)
	$(HOST_CC) $(HOST_TEST_CFLAGS) $(HOST_SANITIZERS) -MMD -MP -c $< -o $@

$(HOST_TESTS): $(HOST_BUILD)/%: $(HOST_BUILD)/tests/host/%.c.o $(HOST_LIBRARY)
	$(HOST_CC) $(HOST_SANITIZERS) -pthread $^ -lcmocka -o $@

$(HOST_BUILD)/test_module_image: $(HOST_BUILD)/kernel/module/image.c.o | \
	$(BUILD)/modules/trace-events-sample.ko

# These run BPF programs: verified, and then both compiled and interpreted.
HOST_BPF_MACHINE := $(patsubst %,$(HOST_BUILD)/%.o,kernel/bpf/prototypes.c \
	$(wildcard kernel/bpf/verifier/*.c arch/x86_64/bpf/*.c tests/host/bpf/*.c))
$(addprefix $(HOST_BUILD)/test_bpf_,instructions jit random): $(HOST_BPF_MACHINE)
$(filter $(HOST_BUILD)/test_verifier%,$(HOST_TESTS)): $(HOST_BPF_MACHINE)
$(HOST_BUILD)/test_verifier_compiled: | $(HOST_BUILD)/tracers-v1.o $(HOST_BUILD)/tracers-v3.o

$(HOST_BUILD)/tracers-%.o: tests/host/verifier/tracers.c tests/host/verifier/maps.h
	@mkdir -p $(@D)
	clang -target bpf -mcpu=$* -O2 -ffreestanding -Wall -Werror -Iinclude -c $< -o $@

include tests/host/ring.mk

.PHONY: test-host
test-host: $(HOST_TESTS)
	@set -e; for test in $^; do $$test; done

-include $(if $(wildcard $(HOST_BUILD)),$(shell find $(HOST_BUILD) -name '*.c.d'))
