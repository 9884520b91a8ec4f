# The ring's two tests that need the core built in their own ways.

RING_TEST_CFLAGS := $(HOST_TEST_CFLAGS) -DTRACE_WITH_TRIGGERS=0 -DTRACE_EVENT_LIMIT=8
RING_TEST_CORE := $(wildcard $(addprefix kernel/trace/,*.c ring/*.c text/*.c filter/*.c)) tests/host/port/host_port.c

# Single-stepped: optimised as in a kernel, with no sanitizer, and with all its state in static data.
STEPPED := $(HOST_BUILD)/stepped
STEPPED_CFLAGS := $(RING_TEST_CFLAGS) -O2 -fno-pie -DPORT_CPUS=1 -D_Thread_local=
STEPPED_LDFLAGS := -no-pie -pthread -Wl,-z,now \
	$(foreach hook,alloc free clock,-Wl,--wrap=trace_port_$(hook))
STEPPED_OBJECTS := $(patsubst %,$(STEPPED)/%.o,$(RING_TEST_CORE) \
	$(wildcard tests/host/stepped/*.c))

$(STEPPED)/%.c.o: %.c tests/host/build.mk tests/host/ring.mk
	@mkdir -p $(@D)
	$(HOST_CC) $(STEPPED_CFLAGS) -MMD -MP -c $< -o $@

$(HOST_BUILD)/test_ring_nesting: $(STEPPED_OBJECTS)
	$(HOST_CC) $(STEPPED_LDFLAGS) $^ -lcmocka -o $@

# ThreadSanitizer cannot share a program with ASan. It ignores fences, and GCC warns of that.
THREADED := $(HOST_BUILD)/threads
THREADED_CFLAGS := $(RING_TEST_CFLAGS) -fsanitize=thread -fno-pie -Wno-tsan
THREADED_LDFLAGS := -no-pie -pthread -fsanitize=thread
THREADED_OBJECTS := $(patsubst %,$(THREADED)/%.o,$(RING_TEST_CORE) \
	$(wildcard tests/host/threads/*.c))

$(THREADED)/%.c.o: %.c tests/host/build.mk tests/host/ring.mk
	@mkdir -p $(@D)
	$(HOST_CC) $(THREADED_CFLAGS) -MMD -MP -c $< -o $@

$(HOST_BUILD)/test_ring_threads.tsan: $(THREADED_OBJECTS)
	$(HOST_CC) $(THREADED_LDFLAGS) $^ -lcmocka -o $@

$(HOST_BUILD)/test_ring_threads: tests/host/threads/launch $(HOST_BUILD)/test_ring_threads.tsan
	cp $< $@

HOST_TESTS += $(HOST_BUILD)/test_ring_nesting $(HOST_BUILD)/test_ring_threads

# Either test, with the sources and headers in the folder $(PLANTED) in place of their namesakes.
ifdef PLANTED
PLANTED_SOURCES := $(wildcard $(PLANTED)/*.c)
with_planted = $(HOST_CC) -I$(PLANTED) -Ikernel/trace -Ikernel/trace/ring -Itests/host/stepped $($(1)_CFLAGS) \
	$($(1)_LDFLAGS) $(PLANTED_SOURCES) \
	$(filter-out $(foreach name,$(notdir $(PLANTED_SOURCES)),%/$(name).o),$($(1)_OBJECTS)) -lcmocka

$(PLANTED)/test_ring_nesting: $(STEPPED_OBJECTS)
	$(call with_planted,STEPPED) -o $@

$(PLANTED)/test_ring_threads: tests/host/threads/launch $(THREADED_OBJECTS)
	$(call with_planted,THREADED) -o $@.tsan
	cp $< $@
endif
