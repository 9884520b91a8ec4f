# Each samples/modules/NAME.c becomes $(BUILD)/modules/NAME.ko, by the command that users run.
# The image gets a copy without debug sections.

SAMPLE_SOURCES := $(sort $(wildcard samples/modules/*.c))
SAMPLE_MODULES := $(SAMPLE_SOURCES:samples/%.c=$(BUILD)/%.ko)

$(SAMPLE_MODULES): $(BUILD)/%.ko: samples/%.c $(wildcard samples/modules/*.h) $(SDK)/cflags \
		tools/tracekern/module.py
	@mkdir -p $(@D)
	CROSS_COMPILE='$(CROSS_COMPILE)' $(PYTHON) tracekern module $< -o $@
