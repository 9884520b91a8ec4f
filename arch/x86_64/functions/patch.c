/* A function's first five bytes: the compiler's NOP, or a call to the trampoline. */
#include <arch/text_patch.h>
#include <trace/function_port.h>

void trace_port_entry_trampoline(void);

__notrace void trace_port_patch_entries(void)
{
	bool begun = false;

	ftrace_for_each(function, table) {
		bool patched = *(const u8 *)function->entry == CALL_OPCODE;

		if (patched == (function->clients != 0))
			continue;
		if (!begun)
			text_patch_begin();
		begun = true;
		text_patch_branch(function->entry, CALL_OPCODE,
				  patched ? 0 : (unsigned long)trace_port_entry_trampoline);
	}
	if (begun)
		text_patch_end();
}
