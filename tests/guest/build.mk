# Each NAME.c in a programs/ folder is one static program, which the harness puts on the guest's PATH.

GUEST_TEST_CFLAGS := -std=gnu11 -O2 -g -Wall -Wextra -Werror -pthread -idirafter include
# Every boot of a test unpacks them all.
GUEST_TEST_LDFLAGS := -static -Wl,--strip-debug
GUEST_TEST_SOURCES := $(wildcard tests/guest/programs/*.c tests/guest/*/programs/*.c)
GUEST_TEST_HEADERS := $(wildcard tests/guest/programs/*.h tests/guest/*/programs/*.h)
GUEST_TEST_PROGRAMS := $(addprefix $(BUILD)/guest-programs/,$(basename $(notdir $(GUEST_TEST_SOURCES))))

guest-programs: $(GUEST_TEST_PROGRAMS)

$(foreach source,$(GUEST_TEST_SOURCES), \
	$(eval $(BUILD)/guest-programs/$(basename $(notdir $(source))): $(source)))

$(GUEST_TEST_PROGRAMS): $(GUEST_TEST_HEADERS) tests/guest/build.mk
	@mkdir -p $(@D)
	musl-gcc $(GUEST_TEST_CFLAGS) $(GUEST_TEST_LDFLAGS) -o $@ $(filter %.c,$^)

# tests/guest/tracing/ring-torture/ is one more, of several files.
guest-programs: $(BUILD)/guest-programs/ring-torture

$(BUILD)/guest-programs/ring-torture: $(wildcard tests/guest/tracing/ring-torture/*) tests/guest/programs/tracefs.h
	@mkdir -p $(@D)
	musl-gcc $(GUEST_TEST_CFLAGS) $(GUEST_TEST_LDFLAGS) -o $@ $(filter %.c,$^)

# tests/guest/kernel/glibc/ is linked dynamically, against the host's glibc.
GLIBC_PROGRAMS := $(BUILD)/glibc-programs
GLIBC_LINK = gcc $(GUEST_TEST_CFLAGS) -o $@ $<
WITH_LIBRARY := -L$(GLIBC_PROGRAMS) -l:library.so -Wl,-rpath,'$$ORIGIN'

guest-programs: $(addprefix $(GLIBC_PROGRAMS)/,call-cases dynamic-cases fixed-address-cases profiled)

$(GLIBC_PROGRAMS)/library.so: tests/guest/kernel/glibc/library.c
	@mkdir -p $(@D)
	$(GLIBC_LINK) -shared -fPIC

$(GLIBC_PROGRAMS)/%: tests/guest/kernel/glibc/%.c tests/guest/programs/check.h $(GLIBC_PROGRAMS)/library.so
	$(GLIBC_LINK) -fPIE -pie $(WITH_LIBRARY)

$(GLIBC_PROGRAMS)/fixed-address-cases: tests/guest/kernel/glibc/dynamic-cases.c $(GLIBC_PROGRAMS)/dynamic-cases
	$(GLIBC_LINK) -no-pie $(WITH_LIBRARY)

$(GLIBC_PROGRAMS)/profiled: tests/guest/kernel/glibc/profiled.c
	@mkdir -p $(@D)
	$(GLIBC_LINK) -pg

# samples/build.mk has the rules for tests/guest/bpf/libbpf/.
guest-programs: $(LIBBPF_PROGRAMS)
