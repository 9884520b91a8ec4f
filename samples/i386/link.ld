/* A multiboot loader puts the file at 1 MiB and zeroes .bss. Nothing here needs a constructor. */
ENTRY(start)

SECTIONS {
	. = 1M;
	.text : { KEEP(*(.multiboot)) *(.text .text.*) }
	.rodata : { *(.rodata .rodata.*) }
	.data : { *(.data .data.*) }

	/* The core's tables. The linker marks their bounds with __start_NAME and __stop_NAME. */
	__tracepoints : { KEEP(*(__tracepoints)) }
	__trace_events : { KEEP(*(__trace_events)) }
	__jump_table : { KEEP(*(__jump_table)) }
	__patchable_function_entries : { KEEP(*(__patchable_function_entries)) }

	.bss : { *(.bss .bss.*) }
}
