# A tiny multiboot kernel in C++ that adopts the tracing core. It needs only this folder and the one
# that `make core-dist` makes.
#
# make [CORE=DIR] [OUT=DIR]  builds OUT/kernel.elf
# make run                   boots it, which prints its trace and leaves its RAM in OUT/ram
#
# CFLAGS=-DNUMBERED=20000 makes it record far more than its ring holds: see main.cpp.
# GRAPH=1 makes it record a call graph too, and needs an OUT of its own.

CORE ?= ../../build/tracekern-core
OUT ?= ../../build/i386
I386_CC ?= x86_64-linux-gnu-gcc
I386_CXX ?= x86_64-linux-gnu-g++

FLAGS := -m32 -march=i686 -mgeneral-regs-only -Os -g -Wall -Wextra -Werror -ffreestanding \
	-nostdlib -fno-pie -fno-stack-protector -fcf-protection=none \
	-fno-asynchronous-unwind-tables -ffunction-sections -fdata-sections -I. -I$(CORE)/include \
	-I$(CORE)/arch

ifdef GRAPH
FLAGS += -fpatchable-function-entry=5 -DTRACE_WITH_FUNCTIONS=1
FUNCTIONS := $(wildcard $(CORE)/function/*.c) $(CORE)/src/filter/glob.c \
	$(CORE)/src/trigger/snapshot_hold.c
endif

# The core is C. Its optional parts are the folders under src/; trace_port_inline.h leaves most out.
CORE_SOURCES := $(wildcard $(CORE)/src/*.c $(CORE)/src/frames/*.c $(CORE)/ready/*.c) \
	$(CORE)/arch/x86.c $(FUNCTIONS)
SOURCES := start.S $(wildcard *.cpp)
HEADERS := $(wildcard *.h $(CORE)/src/*.h) $(CORE)/include/trace/port.h \
	$(wildcard $(CORE)/include/trace/*.h)

$(OUT)/kernel.elf: $(SOURCES) $(OUT)/core.o link.ld
	$(I386_CXX) -std=c++17 -fno-exceptions -fno-rtti $(FLAGS) $(CFLAGS) -static -T link.ld \
		-Wl,--gc-sections,--build-id=none,--no-warn-rwx-segments -o $@ $(SOURCES) $(OUT)/core.o

$(OUT)/core.o: $(CORE_SOURCES) $(HEADERS) Makefile
	@mkdir -p $(@D)
	$(I386_CC) -std=gnu11 $(FLAGS) $(CFLAGS) -r -o $@ $(CORE_SOURCES)

$(CORE)/include/trace/port.h:
	$(error $(CORE) does not hold the core: run `make core-dist` in tracekern, or set CORE)

.PHONY: run
run: $(OUT)/kernel.elf
	@rm -f $(OUT)/ram
	@timeout 60 qemu-system-i386 -machine pc,memory-backend=ram -m 8M -no-reboot \
		-object memory-backend-file,id=ram,size=8M,share=on,mem-path=$(OUT)/ram \
		-device isa-debug-exit -vga none -nic none -display none -monitor none -serial stdio \
		-kernel $< </dev/null
