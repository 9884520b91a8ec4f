# A tiny RISC-V kernel that adopts the tracing core. It needs only this folder and the one that
# `make core-dist` makes.
#
# make [CORE=DIR] [OUT=DIR]  builds OUT/kernel.elf
# make run                   boots it, which prints its trace and leaves its RAM in OUT/ram
#
# CFLAGS=-DNUMBERED=20000 makes it record far more than its rings hold: see main.c.
# GRAPH=1 makes it record a call graph too. Give each variant an OUT of its own.

CORE ?= ../../build/tracekern-core
OUT ?= ../../build/riscv
RISCV_CC ?= riscv64-unknown-elf-gcc

FLAGS := -std=gnu11 -Os -g -Wall -Wextra -Werror -ffreestanding -nostdlib \
	-march=rv64imac_zicsr -mabi=lp64 -mcmodel=medany -ffunction-sections -fdata-sections \
	-Wl,--gc-sections,--no-warn-rwx-segments -I. -I$(CORE)/include -I$(CORE)/arch

ifdef GRAPH
FLAGS += -fpatchable-function-entry=4 -DTRACE_WITH_FUNCTIONS=1
FUNCTIONS := $(wildcard $(CORE)/function/*.c) $(CORE)/src/filter/glob.c \
	$(CORE)/src/trigger/snapshot_hold.c
endif

# The optional parts are the folders under src/, and trace_port_inline.h leaves most out.
SOURCES := start.S $(wildcard *.c $(CORE)/src/*.c $(CORE)/src/frames/*.c) \
	$(CORE)/arch/riscv.c $(FUNCTIONS)
HEADERS := $(wildcard *.h $(CORE)/src/*.h) $(CORE)/include/trace/port.h \
	$(wildcard $(CORE)/include/trace/*.h)

$(OUT)/kernel.elf: $(SOURCES) $(HEADERS) link.ld Makefile
	@mkdir -p $(@D)
	$(RISCV_CC) $(FLAGS) $(CFLAGS) -T link.ld -o $@ $(SOURCES)

$(CORE)/include/trace/port.h:
	$(error $(CORE) does not hold the core: run `make core-dist` in tracekern, or set CORE)

.PHONY: run
run: $(OUT)/kernel.elf
	@rm -f $(OUT)/ram
	@timeout 60 qemu-system-riscv64 -machine virt,memory-backend=ram -smp 2 -m 8M -bios none \
		-object memory-backend-file,id=ram,size=8M,share=on,mem-path=$(OUT)/ram \
		-nic none -display none -monitor none -serial stdio -kernel $< </dev/null
