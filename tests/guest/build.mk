# Each tests/guest/programs/NAME.c is one static program, which the harness puts on the guest's PATH.

GUEST_TEST_CFLAGS := -std=gnu11 -O2 -g -Wall -Wextra -Werror -pthread
GUEST_TEST_SOURCES := $(wildcard tests/guest/programs/*.c)
GUEST_TEST_PROGRAMS := $(GUEST_TEST_SOURCES:tests/guest/programs/%.c=$(BUILD)/guest-programs/%)

guest-programs: $(GUEST_TEST_PROGRAMS)

$(BUILD)/guest-programs/%: tests/guest/programs/%.c $(wildcard tests/guest/programs/*.h)
	@mkdir -p $(@D)
	musl-gcc $(GUEST_TEST_CFLAGS) -static -o $@ $<
