# The program behind `tracekern export` and `view`. It runs on the host, whatever that is.
.PHONY: exporter

HOST_CC ?= gcc
EXPORTER := $(BUILD)/tracekern-export
EXPORTER_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(wildcard tools/export/*.c))
EXPORTER_PACKAGES := libtracecmd libtraceevent glib-2.0
EXPORTER_INCLUDES := $(shell pkg-config --cflags $(EXPORTER_PACKAGES) 2>/dev/null)

# With -fwrapv, because a damaged file can hold any time.
EXPORTER_CFLAGS := -std=gnu11 -O2 -fwrapv -Wall -Wextra -D_GNU_SOURCE \
	$(patsubst -I%,-isystem %,$(EXPORTER_INCLUDES))

# The kernel is of use without it, so a missing library does not stop the build.
ifeq ($(EXPORTER_INCLUDES),)
exporter:
	@echo "export and view are left out for want of libraries: run tools/install-deps run" >&2
else
exporter: $(EXPORTER)
endif

$(EXPORTER): $(EXPORTER_OBJECTS)
	$(HOST_CC) -o $@ $^ -Wl,--as-needed $$(pkg-config --libs $(EXPORTER_PACKAGES))

$(EXPORTER_OBJECTS): $(BUILD)/%.o: %.c tools/export/build.mk
	@mkdir -p $(@D)
	$(HOST_CC) $(EXPORTER_CFLAGS) -MMD -MP -c -o $@ $<

-include $(EXPORTER_OBJECTS:.o=.d)
