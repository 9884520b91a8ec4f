/* Logs a line for each packet that is received. */
#include <kernel/module.h>
#include <trace/events/net.h>

static void probe(void *data __maybe_unused, void *packet __maybe_unused, unsigned int length,
		  const char *device)
{
	pr_info("heard a packet of %u bytes on %s\n", length, device);
}

static int listener_init(void)
{
	return register_trace_netif_rx(probe, NULL);
}

static void listener_exit(void)
{
	unregister_trace_netif_rx(probe, NULL);
	tracepoint_synchronize_unregister();
}

module_init(listener_init);
module_exit(listener_exit);
MODULE_LICENSE("Dual MIT/GPL");
