/* With -bios none, every hart starts at the bottom of RAM. QEMU loads the file and zeroes .bss. */
ENTRY(start)

SECTIONS {
	. = 0x80000000;
	.text : { KEEP(*(.text.start)) *(.text .text.*) }
	text_end = .;
	.rodata : { *(.rodata .rodata.* .srodata .srodata.*) }
	.data : { *(.data .data.* .sdata .sdata.*) }

	/* The core's tables. The linker marks their bounds with __start_NAME and __stop_NAME. */
	__tracepoints : { KEEP(*(__tracepoints)) }
	__trace_events : { KEEP(*(__trace_events)) }
	__jump_table : { KEEP(*(__jump_table)) }
	__patchable_function_entries : { KEEP(*(__patchable_function_entries)) }

	.bss : { *(SORT_BY_ALIGNMENT(.bss*)) *(.sbss .sbss.*) }
}
