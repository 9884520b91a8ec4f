/* The kernel's image: loaded at 1 MiB, and run in the top 2 GiB of the address space. */

KERNEL_VIRTUAL_BASE = 0xffffffff80000000;
KERNEL_LOAD_ADDRESS = 0x100000;
PAGE_SIZE = 4096;

ENTRY(multiboot2_entry)

PHDRS {
	boot PT_LOAD FLAGS(5);
	text PT_LOAD FLAGS(5);
	rodata PT_LOAD FLAGS(4);
	data PT_LOAD FLAGS(6);
	note PT_NOTE FLAGS(4);
}

SECTIONS {
	/* What runs before paging is on is linked where it is loaded. */
	. = KERNEL_LOAD_ADDRESS;
	_text = . + KERNEL_VIRTUAL_BASE;
	.boot : { KEEP(*(.boot.header)) *(.boot.text) *(.boot.data) } :boot
	.note : { KEEP(*(.note.pvh)) } :boot :note

	. = ALIGN(PAGE_SIZE) + KERNEL_VIRTUAL_BASE;
	.text : AT(ADDR(.text) - KERNEL_VIRTUAL_BASE) {
		_stext = .;
		*(.text .text.*)
		__notrace_start = .;
		*(.notrace.text)
		__start___trace_entrances = .;
		*(.notrace.entrances)
		__notrace_end = .;
		*(__trace_entrances)
		__stop___trace_entrances = .;
		. = ALIGN(PAGE_SIZE);
		_etext = .;
	} :text

	.rodata : {
		__start_rodata = .;
		*(.rodata .rodata.*)
	} :rodata
	__jump_table : ALIGN(8) {
		__start___jump_table = .;
		KEEP(*(__jump_table))
		__stop___jump_table = .;
	}
	__mcount_loc : ALIGN(8) {
		__start___mcount_loc = .;
		KEEP(*(__mcount_loc))
		__stop___mcount_loc = .;
	}
	.tables : { KEEP(*(SORT(.table.*))) }
	__ex_table : ALIGN(8) {
		__start___ex_table = .;
		KEEP(*(__ex_table))
		__stop___ex_table = .;
	}
	.BTF : ALIGN(8) {
		PROVIDE(__start_BTF = .);
		KEEP(*(.BTF))
	}
	.symbols : ALIGN(8) {
		KEEP(*(.symbols))
		. = ALIGN(PAGE_SIZE);
		__end_rodata = .;
	}

	.data : {
		_sdata = .;
		*(.data .data.*)
	} :data
	__tracepoints : ALIGN(8) {
		__start___tracepoints = .;
		KEEP(*(__tracepoints))
		__stop___tracepoints = .;
	}
	__trace_events : ALIGN(8) {
		__start___trace_events = .;
		KEEP(*(__trace_events))
		__stop___trace_events = .;
	}
	.bss : {
		*(.bss .bss.* COMMON)
		. = ALIGN(PAGE_SIZE);
		_end = .;
	}

	/* These take no memory: an address here is an offset in each task's `locals`. */
	.task_locals 0 (INFO) : {
		*(.task_locals)
		__task_locals_size = .;
	}

	/DISCARD/ : { *(.comment .eh_frame .note.GNU-stack .note.gnu.*) }
}
