# Each tests/guest/programs/NAME.c is one static program, which the harness puts on the guest's PATH.

GUEST_TEST_CFLAGS := -std=gnu11 -O2 -g -Wall -Wextra -Werror -pthread -idirafter include
GUEST_TEST_SOURCES := $(wildcard tests/guest/programs/*.c)
GUEST_TEST_PROGRAMS := $(GUEST_TEST_SOURCES:tests/guest/programs/%.c=$(BUILD)/guest-programs/%)

guest-programs: $(GUEST_TEST_PROGRAMS)

$(BUILD)/guest-programs/%: tests/guest/programs/%.c $(wildcard tests/guest/programs/*.h)
	@mkdir -p $(@D)
	musl-gcc $(GUEST_TEST_CFLAGS) -static -o $@ $<

# tests/guest/ring-torture/ is one more, of several files.
guest-programs: $(BUILD)/guest-programs/ring-torture

$(BUILD)/guest-programs/ring-torture: $(wildcard tests/guest/ring-torture/*) tests/guest/programs/tracefs.h
	@mkdir -p $(@D)
	musl-gcc $(GUEST_TEST_CFLAGS) -static -o $@ $(filter %.c,$^)

# tests/guest/glibc/ is linked dynamically, against the host's glibc.
GLIBC_PROGRAMS := $(BUILD)/glibc-programs
GLIBC_LINK = gcc $(GUEST_TEST_CFLAGS) -o $@ $<
WITH_LIBRARY := -L$(GLIBC_PROGRAMS) -l:library.so -Wl,-rpath,'$$ORIGIN'

guest-programs: $(addprefix $(GLIBC_PROGRAMS)/,call-cases dynamic-cases fixed-address-cases profiled)

$(GLIBC_PROGRAMS)/library.so: tests/guest/glibc/library.c
	@mkdir -p $(@D)
	$(GLIBC_LINK) -shared -fPIC

$(GLIBC_PROGRAMS)/%: tests/guest/glibc/%.c tests/guest/programs/check.h $(GLIBC_PROGRAMS)/library.so
	$(GLIBC_LINK) -fPIE -pie $(WITH_LIBRARY)

$(GLIBC_PROGRAMS)/fixed-address-cases: tests/guest/glibc/dynamic-cases.c $(GLIBC_PROGRAMS)/dynamic-cases
	$(GLIBC_LINK) -no-pie $(WITH_LIBRARY)

$(GLIBC_PROGRAMS)/profiled: tests/guest/glibc/profiled.c
	@mkdir -p $(@D)
	$(GLIBC_LINK) -pg

# samples/build.mk has the rules for tests/guest/libbpf/.
guest-programs: $(LIBBPF_PROGRAMS)
