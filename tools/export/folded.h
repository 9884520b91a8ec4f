/* Writes the recording's kernel stacks for flame graphs: `task;outermost;...;innermost weight`. */
#pragma once

void write_folded(void);
