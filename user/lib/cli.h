/* What every command does alike: options, operands, messages and exit statuses. */
#ifndef LIB_CLI_H
#define LIB_CLI_H

#include <stdbool.h>
#include <time.h>
#include <unistd.h>

enum {
	STATUS_USAGE = 2,
	STATUS_CANNOT_RUN = 126,
	STATUS_NOT_FOUND = 127,
	STATUS_SIGNALED = 128, /* plus the signal's number */
};

/* The usage line after the program's name. Each program that takes options defines it. */
extern const char synopsis[];

/* Prints "PROGRAM: message" to standard error in one write. "%m" gives errno's text. */
__attribute__((format(printf, 1, 2))) void report(const char *format, ...);
__attribute__((format(printf, 1, 2))) _Noreturn void die(const char *format, ...);
_Noreturn void die_usage(void);
/* Whether a system call succeeded. If not, reports "NAME: cause". */
bool check_call(long result, const char *name);

/* getopt(), which also answers --help and ends the program on a bad option. */
int next_option(int argc, char **argv, const char *letters);
/* For a program without options: refuses any, and leaves optind at the first operand. */
void refuse_options(int argc, char **argv);
/* Turns a first argument such as -5 into -n5. */
void spell_out_line_count(int argc, char **argv);
/* Requires an operand, goes on after a failure, and returns an exit status. */
int for_each_operand(char **operands, bool (*act)(char *operand));

/* These accept only a whole, well-formed text. */
bool parse_number(const char *text, int base, long *value);
bool parse_duration(const char *text, struct timespec *duration);
/* A decimal number that is not negative; anything else ends the program. */
long count_argument(const char *text);

/* The shell's status for what wait() returned. */
int status_from_wait(int wait_status);
/* Runs a command from PATH in place of this program. */
_Noreturn void exec_or_die(char **argv);

#endif
