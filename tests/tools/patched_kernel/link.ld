/* The test defines TEXT. The linker places the core's sections by itself. */
ENTRY(start)

SECTIONS {
	. = TEXT;
	.text : { *(.text.start) *(.text .text.*) }
	.rodata : { *(.rodata .rodata.* .srodata .srodata.*) }
	. = TEXT + 4M;
	.data : { *(.data .data.* .sdata .sdata.*) }
	.bss : { *(.bss .bss.* .sbss .sbss.*) }
	/DISCARD/ : { *(.note.*) }
}
