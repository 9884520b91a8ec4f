# make core-dist: the tracing core alone, for another kernel's tree. See docs/porting.md.
.PHONY: core-dist

CORE_DIST := $(BUILD)/tracekern-core

# It is made afresh, so that no file outlives its source.
# What every port compiles lies directly in src/, and each folder there is optional.
# function/ is apart, since it needs more of a port, and ready/ since it makes events.
# Each source is wrapped, so that a kernel that traces functions needs no other flags for it.
core-dist:
	rm -rf $(CORE_DIST)
	mkdir -p $(CORE_DIST)/include/trace
	cp -p LICENSE docs/porting*.md $(CORE_DIST)
	cp -p include/trace/*.h $(CORE_DIST)/include/trace
	cp -pR kernel/trace $(CORE_DIST)/src
	cd $(CORE_DIST)/src && for file in ring/* text/*; do \
		sed 's|^#include "\.\./|#include "|' $$file >$${file#*/} && \
		touch -r $$file $${file#*/} || exit; \
	done && rm -r ring text
	cp -pR ports/frames $(CORE_DIST)/src
	cp -pR ports/ready $(CORE_DIST)
	mv $(CORE_DIST)/src/printk/* $(CORE_DIST)/ready && rmdir $(CORE_DIST)/src/printk
	mv $(CORE_DIST)/src/function $(CORE_DIST)
	sed -i 's|^#include "\.\./|&src/|' $(CORE_DIST)/function/*
	cp -pR ports/arch $(CORE_DIST)
	mv $(CORE_DIST)/arch/untraced.h $(CORE_DIST)/include/trace
	find $(CORE_DIST) -name '*.c' -exec sed -i -e '1i #include <trace/untraced.h>' \
		-e '$$a TRACE_UNTRACED_END' {} +
