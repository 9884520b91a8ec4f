/*
 * Port 1 of a virtio console, through the legacy PCI interface (Virtio 1.1, 4.1.4.8 and 5.3).
 *
 * The host command gives QEMU's device ioeventfd=off and a regular file, so the request is served
 * within the instruction that notifies it. One descriptor is therefore enough, no interrupt is
 * used, and the guest cannot see how long the host took. A request that is still pending
 * afterwards means that the file could not be written.
 */
#include <arch/io.h>
#include <kernel/compiler.h>
#include <kernel/page.h>
#include <kernel/virtio_serial.h>
#include <uapi/errno.h>

#define PCI_ADDRESS_PORT 0xcf8
#define PCI_DATA_PORT 0xcfc
#define PCI_ADDRESS_ENABLE 0x80000000U
#define PCI_SLOT_SHIFT 11
#define PCI_SLOTS 32
#define PCI_ID 0x00
#define PCI_COMMAND 0x04
#define PCI_BAR0 0x10
#define PCI_COMMAND_IO 0x1
#define PCI_COMMAND_MASTER 0x4
#define PCI_COMMAND_NO_INTX 0x400
#define PCI_BAR_IS_IO 0x1U
#define PCI_BAR_IO_FLAGS 0x3U

#define VIRTIO_CONSOLE_ID 0x10031af4U /* device, vendor */
#define VIRTIO_CONSOLE_MULTIPORT 0x2
#define PORT1_TRANSMIT_QUEUE 5
#define AVAILABLE_NO_INTERRUPT 0x1
#define QUEUE_ORDER 1

enum virtio_register {
	DRIVER_FEATURES = 4,
	QUEUE_FRAME = 8,
	QUEUE_SIZE = 12,
	QUEUE_SELECT = 14,
	QUEUE_NOTIFY = 16,
	DEVICE_STATUS = 18,
};

enum virtio_status {
	STATUS_RESET = 0,
	STATUS_ACKNOWLEDGE = 1,
	STATUS_DRIVER = 2,
	STATUS_DRIVER_OK = 4,
};

struct descriptor {
	u64 address;
	u32 length;
	u16 flags, next;
};

/* How both rings start. The available ring's entries stay 0, which names the one descriptor. */
struct ring_head {
	u16 flags, index;
};

static u16 registers;
static struct descriptor *descriptor;
static struct ring_head *available, *used;
static bool stuck;

static u16 pci_select(unsigned slot, unsigned offset)
{
	outl(PCI_ADDRESS_PORT, PCI_ADDRESS_ENABLE | slot << PCI_SLOT_SHIFT | offset);
	return PCI_DATA_PORT;
}

/* Returns the first of the I/O ports that the firmware gave the device, or 0. */
static u16 enable_device(void)
{
	for (unsigned slot = 0; slot < PCI_SLOTS; slot++) {
		u32 bar;

		if (inl(pci_select(slot, PCI_ID)) != VIRTIO_CONSOLE_ID)
			continue;
		bar = inl(pci_select(slot, PCI_BAR0));
		if (!(bar & PCI_BAR_IS_IO))
			continue;
		outw(pci_select(slot, PCI_COMMAND),
		     PCI_COMMAND_IO | PCI_COMMAND_MASTER | PCI_COMMAND_NO_INTX);
		return bar & ~PCI_BAR_IO_FLAGS;
	}
	return 0;
}

static int set_up_queue(void)
{
	struct page *pages;
	size_t size;

	outw(registers + QUEUE_SELECT, PORT1_TRANSMIT_QUEUE);
	size = inw(registers + QUEUE_SIZE);
	/* The descriptors and the available ring share a page; the used ring has the next. */
	if (!size || size * sizeof(*descriptor) > PAGE_SIZE / 2)
		return -ENODEV;
	pages = page_alloc(QUEUE_ORDER, ALLOC_ZERO);
	if (!pages)
		return -ENOMEM;
	descriptor = page_address(pages);
	available = (struct ring_head *)(descriptor + size);
	available->flags = AVAILABLE_NO_INTERRUPT;
	used = page_address(pages + 1);
	outl(registers + QUEUE_FRAME, page_to_pfn(pages));
	return 0;
}

int virtio_serial_start(void)
{
	int err;

	registers = enable_device();
	if (!registers)
		return -ENODEV;
	outb(registers + DEVICE_STATUS, STATUS_RESET);
	outb(registers + DEVICE_STATUS, STATUS_ACKNOWLEDGE | STATUS_DRIVER);
	outl(registers + DRIVER_FEATURES, VIRTIO_CONSOLE_MULTIPORT);
	err = set_up_queue();
	outb(registers + DEVICE_STATUS,
	     err ? STATUS_RESET : STATUS_ACKNOWLEDGE | STATUS_DRIVER | STATUS_DRIVER_OK);
	return err;
}

int virtio_serial_send(const void *bytes, size_t size)
{
	u16 next = available->index + 1;

	if (stuck)
		return -ENOSPC;
	*descriptor = (struct descriptor){ .address = virt_to_phys(bytes), .length = size };
	__atomic_store_n(&available->index, next, __ATOMIC_SEQ_CST);
	outw(registers + QUEUE_NOTIFY, PORT1_TRANSMIT_QUEUE);
	stuck = __atomic_load_n(&used->index, __ATOMIC_ACQUIRE) != next;
	return stuck ? -ENOSPC : 0;
}
