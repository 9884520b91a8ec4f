# make tools-report, and the programs that it runs beside Debian's tools.

.PHONY: tools-report collections-build

$(BUILD)/collections/work: tests/collections/work.c
$(BUILD)/collections/watch-tool: tests/collections/watch.c
$(BUILD)/collections/work $(BUILD)/collections/watch-tool:
	@mkdir -p $(@D)
	gcc $(GUEST_TEST_CFLAGS) -o $@ $^

collections-build: bootable $(BUILD)/collections/work $(BUILD)/collections/watch-tool

tools-report:
	@tools/install-deps run bench report
	@$(MAKE) --silent $(PARALLEL) collections-build
	@$(PYTHON) tests/collections/report.py $(if $(TOOLS),'$(TOOLS)')
