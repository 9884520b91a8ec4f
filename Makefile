# make          the kernel, the initramfs, the ISO and the program behind export, in $(BUILD)
#               LAYERS= builds the base alone, and LAYERS="net bpf" adds those: see layers.mk
# make size     the lines of the base and of each layer
# make run      the guest's shell in this terminal; ARGS= passes options to ./tracekern run
# make test     the host tests and the guest tests
# make torture  lint and test, with every analysis, stress test and fuzzer at full size: hours
# make torture-PART  one part of that; docs/testing.md names them
# make bench    what tracing costs, beside Linux; PARTS= chooses some of the measurements
# make tools-report  which of Debian's tracing tools work; TOOLS= shows the output of some
# make lint     every static check; FILES= narrows it to some files or folders
# make tables   rewrites the manual's tables of events and of system calls
# make compile_commands.json  how each source is compiled, for clangd
# make install  the command and all it needs, under $(DESTDIR)$(PREFIX); make uninstall undoes it
# make dist     a tarball that runs where it is unpacked, in $(BUILD)
# make deb      a Debian package, in $(BUILD)
# make core-dist  the tracing core alone, for another kernel, in $(BUILD)/tracekern-core
# make clean    removes $(BUILD)

BUILD ?= build
# The guest is x86_64, whatever the host is.
FOREIGN_HOST := $(filter-out x86_64,$(shell uname -m))
CROSS_COMPILE ?= $(if $(FOREIGN_HOST),x86_64-linux-gnu-)
JOBS ?= $(shell nproc)

# Debian's pytest belongs to Debian's interpreter, which need not be the first on PATH.
PYTHON ?= $(firstword $(wildcard /usr/bin/python3) python3)

export PYTHON
export TRACEKERN_BUILD := $(abspath $(BUILD))

MAKEFLAGS += --no-builtin-rules --no-print-directory
.DELETE_ON_ERROR:
.PHONY: all bootable guest-programs dependencies run test test-build torture tables clean

all: bootable exporter $(BUILD)/tracekern.iso
bootable: $(BUILD)/tracekern.elf $(BUILD)/initramfs.cpio

include layers.mk
include kernel/build.mk
include samples/build.mk
include user/build.mk
include tests/host/build.mk
include tests/fuzz/build.mk
include tests/guest/build.mk
include tests/bench/build.mk
include tests/collections/build.mk
include iso/build.mk
include tools/core-dist.mk
include tools/export/build.mk
include tools/lint.mk
include tools/package/build.mk

$(BUILD)/initramfs.cpio: $(BUILD)/root.stamp tools/pack_initramfs.py tools/tracekern/cpio.py
	$(PYTHON) tools/pack_initramfs.py $(BUILD)/root $@

# The goals that install packages build in a second make, so that no compiler starts before the
# installer has finished, even under -j. That make is parallel unless the caller chose otherwise.
PARALLEL = $(if $(filter -j%,$(MAKEFLAGS)),,-j$(JOBS))

dependencies:
	@tools/install-deps $(or $(filter run test lint,$(MAKECMDGOALS)),run test lint)

run: dependencies
	@$(MAKE) --silent $(PARALLEL) bootable exporter
	@./tracekern run $(ARGS)

test-build: all guest-programs fuzzers $(HOST_TESTS)

test: dependencies
	@$(MAKE) --silent $(PARALLEL) test-build
	@$(PYTHON) tools/run_tests.py $(HOST_TESTS)

torture:
	@parts=$$($(PYTHON) tools/torture_parts.py) || exit; failed=; \
	for part in lint $$parts; do \
		start=$$(date +%s); $(MAKE) torture-$$part || failed="$$failed $$part"; \
		echo "torture-$$part took $$(($$(date +%s) - start)) s"; \
	done; \
	echo "parts that failed:$${failed:- none}"; [ -z "$$failed" ]

torture-lint: FORCE
	@TRACEKERN_TORTURE=1 $(MAKE) lint

torture-%: dependencies
	@TRACEKERN_TORTURE=1 $(MAKE) --silent $(PARALLEL) test-build
	@TRACEKERN_TORTURE=1 $(PYTHON) tools/run_tests.py --part $* $(HOST_TESTS)

tables: bootable
	$(if $(filter-out $(BUILT_LAYERS),$(ALL_LAYERS)),$(error make tables needs every layer))
	$(PYTHON) tools/gen_tables.py docs

compile_commands.json: FORCE
	@commands=$$($(MAKE) --dry-run --always-make test-build) && \
		printf '%s\n' "$$commands" | $(PYTHON) tools/compile_commands.py >$@

clean:
	rm -rf $(BUILD)
