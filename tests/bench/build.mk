# make bench, and the programs that it runs.

BENCH := $(BUILD)/bench
HOST_BENCH_CFLAGS := -std=gnu11 -O2 -g -Wall -Wextra -Werror -D_GNU_SOURCE -pthread \
	-Iinclude -Itests/bench/host -DTRACE_WITH_FILTERS=0

.PHONY: bench bench-build

$(BENCH)/%: tests/bench/%.c tests/bench/measure.h
	@mkdir -p $(@D)
	musl-gcc $(GUEST_TEST_CFLAGS) -static -o $@ $<

$(BENCH)/site.ko: tests/bench/modules/site.c $(SDK)/cflags
	@mkdir -p $(@D)
	CROSS_COMPILE='$(CROSS_COMPILE)' $(PYTHON) tracekern module $< -o $@

$(BENCH)/host: $(wildcard tests/bench/host/* kernel/trace/*.[ch] kernel/trace/ring/* \
		kernel/trace/text/* include/trace/*.h)
	@mkdir -p $(@D)
	$(HOST_CC) $(HOST_BENCH_CFLAGS) -o $@ $(filter %.c,$^)

# The tests hold its counts to the manual's.
guest-programs: $(BENCH)/tracebench

# A layer that needs `functions` would bring it back.
WITHOUT_ENTRIES := $(foreach layer_name,$(ALL_LAYERS),\
	$(if $(filter functions,$(call with_needs,$(layer_name))),,$(layer_name)))

bench-build: bootable $(addprefix $(BENCH)/,tracebench scale site.ko host)
	$(MAKE) BUILD=$(BENCH)/no-sites KERNEL_DEFINES=-DTRACE_WITHOUT_SITES \
		$(BENCH)/no-sites/tracekern.elf
	$(MAKE) BUILD=$(BENCH)/no-entries LAYERS='$(WITHOUT_ENTRIES)' $(BENCH)/no-entries/tracekern.elf

bench:
	@tools/install-deps run bench
	@$(MAKE) --silent $(PARALLEL) bench-build
	@$(PYTHON) tests/bench/run.py $(PARTS)
