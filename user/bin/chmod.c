#include <lib/cli.h>
#include <string.h>
#include <sys/stat.h>

const char synopsis[] = "OCTAL|[ugoa](+|-|=)[rwxst][,...] FILE...";

#define MODE_BITS 07777

static const char *change;
static mode_t creation_mask;

/* Takes the letters at *text that are among `letters`, and returns the union of their bits. */
static mode_t take_bits(const char **text, const char *letters, const mode_t *bits)
{
	mode_t result = 0;

	for (; **text && strchr(letters, **text); ++*text)
		result |= bits[strchr(letters, **text) - letters];
	return result;
}

static mode_t apply_symbolic(const char *text, mode_t mode)
{
	static const mode_t owners[] = { S_ISUID | S_IRWXU, S_ISGID | S_IRWXG, S_ISVTX | S_IRWXO,
					 MODE_BITS };
	static const mode_t rights[] = { 0444, 0222, 0111, S_ISUID | S_ISGID, S_ISVTX };

	do {
		mode_t who = take_bits(&text, "ugoa", owners);

		do {
			char action = *text++;
			mode_t bits;

			if (action != '+' && action != '-' && action != '=')
				die("%s: not a mode", change);
			bits = take_bits(&text, "rwxst", rights) & (who ? who : ~creation_mask);
			if (action == '=')
				mode &= who ? ~who : 0;
			mode = action == '-' ? mode & ~bits : mode | bits;
		} while (*text && *text != ',');
	} while (*text++);
	return mode;
}

static bool change_mode(char *path)
{
	struct stat info;
	long mode;

	if (!check_call(stat(path, &info), path))
		return false;
	if (!parse_number(change, 8, &mode) || (mode & ~MODE_BITS))
		mode = apply_symbolic(change, info.st_mode & MODE_BITS);
	return check_call(chmod(path, mode), path);
}

int main(int argc, char **argv)
{
	/* A mode such as -x looks like an option. */
	if (argc < 3 || argv[1][0] != '-' || !strchr("rwxst", argv[1][1]))
		next_option(argc, argv, "+");
	if (optind == argc)
		die_usage();
	change = argv[optind];
	creation_mask = umask(0);
	return for_each_operand(argv + optind + 1, change_mode);
}
