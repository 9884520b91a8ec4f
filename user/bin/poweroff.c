#include <lib/cli.h>
#include <lib/host.h>
#include <sys/reboot.h>

const char synopsis[] = "[-f]";

int main(int argc, char **argv)
{
	/* Elsewhere -f bypasses init. Nothing here outlives the power, so that is the only way. */
	while (next_option(argc, argv, "f") != -1)
		continue;
	if (optind < argc)
		die_usage();
	host_send_fetched();
	reboot(RB_POWER_OFF);
	die("%m");
}
