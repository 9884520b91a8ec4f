# make core-dist: the tracing core alone, for another kernel's tree. See docs/porting.md.
.PHONY: core-dist

CORE_DIST := $(BUILD)/tracekern-core

# It is made afresh, so that no file outlives its source. The copies keep their times.
core-dist:
	rm -rf $(CORE_DIST)
	mkdir -p $(CORE_DIST)/include/trace
	cp -p LICENSE docs/porting.md $(CORE_DIST)
	cp -p include/trace/*.h $(CORE_DIST)/include/trace
	cp -pR kernel/trace $(CORE_DIST)/src
