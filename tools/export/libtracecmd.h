/* What libtracecmd exports, but leaves out of its public header. */
#pragma once

#include <trace-cmd.h>

int tracecmd_get_file_compress_proto(struct tracecmd_input *handle, const char **name,
				     const char **version);
unsigned long tracecmd_get_flags(struct tracecmd_input *handle);
const char *tracecmd_get_trace_clock(struct tracecmd_input *handle);
const char *tracecmd_get_uname(struct tracecmd_input *handle);
const char *tracecmd_get_version(struct tracecmd_input *handle);
int tracecmd_page_size(struct tracecmd_input *handle);
void *tracecmd_record_page(struct tracecmd_input *handle, struct tep_record *record);
int tracecmd_set_cursor(struct tracecmd_input *handle, int cpu, unsigned long long offset);

#define GIVES_TIME 4 /* TRACECMD_FL_IN_USECS */
