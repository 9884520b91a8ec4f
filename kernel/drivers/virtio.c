/* Finds and starts a virtio device; see <kernel/virtio.h>. */
#include <arch/io.h>
#include <kernel/compiler.h>
#include <kernel/page.h>
#include <kernel/virtio.h>
#include <uapi/errno.h>

#define PCI_ADDRESS_PORT 0xcf8
#define PCI_DATA_PORT 0xcfc
#define PCI_ADDRESS_ENABLE 0x80000000U
#define PCI_SLOT_SHIFT 11
#define PCI_SLOTS 32
#define PCI_ID 0x00
#define PCI_COMMAND 0x04
#define PCI_BAR0 0x10
#define PCI_INTERRUPT_LINE 0x3c
#define PCI_COMMAND_IO 0x1
#define PCI_COMMAND_MASTER 0x4
#define PCI_COMMAND_NO_INTX 0x400
#define PCI_BAR_IS_IO 0x1U
#define PCI_BAR_IO_FLAGS 0x3U

#define VIRTIO_VENDOR 0x1af4
#define STATUS_RESET 0
#define STATUS_DRIVER_FOUND 0x3 /* ACKNOWLEDGE and DRIVER */
#define STATUS_DRIVER_OK 0x4
#define AVAILABLE_NO_INTERRUPT 0x1
#define RING_EXTRA_BYTES 6 /* the flags and index before a ring's entries, and an index after */

static u16 pci_select(unsigned slot, unsigned offset)
{
	outl(PCI_ADDRESS_PORT, PCI_ADDRESS_ENABLE | slot << PCI_SLOT_SHIFT | offset);
	return PCI_DATA_PORT;
}

/* The firmware has given the device its I/O ports and its interrupt. */
static bool enable_device(struct virtio *device)
{
	for (unsigned slot = 0; slot < PCI_SLOTS; slot++) {
		u32 bar;

		if (inl(pci_select(slot, PCI_ID)) != ((u32)device->pci_id << 16 | VIRTIO_VENDOR))
			continue;
		bar = inl(pci_select(slot, PCI_BAR0));
		if (!(bar & PCI_BAR_IS_IO))
			continue;
		outw(pci_select(slot, PCI_COMMAND),
		     PCI_COMMAND_IO | PCI_COMMAND_MASTER |
			     (device->interrupts ? 0 : PCI_COMMAND_NO_INTX));
		device->ports = bar & ~PCI_BAR_IO_FLAGS;
		device->irq = inb(pci_select(slot, PCI_INTERRUPT_LINE));
		return true;
	}
	return false;
}

/* The available ring follows the descriptors, and the used ring starts on the next page. */
static int set_up_queue(struct virtio *device)
{
	size_t size, used_at;
	unsigned order = 0;
	struct page *pages;

	outw(device->ports + VIRTIO_QUEUE_SELECT, device->queue);
	size = device->size = inw(device->ports + VIRTIO_QUEUE_SIZE);
	if (!size)
		return -ENODEV;
	used_at =
		PAGE_ALIGN(size * (sizeof(*device->descriptors) + sizeof(u16)) + RING_EXTRA_BYTES);
	while (PAGE_SIZE << order < used_at + size * sizeof(*device->used->ring) + RING_EXTRA_BYTES)
		order++;
	pages = page_alloc(order, ALLOC_ZERO);
	if (!pages)
		return -ENOMEM;
	device->descriptors = page_address(pages);
	device->available = (void *)(device->descriptors + size);
	device->available->flags = device->interrupts ? 0 : AVAILABLE_NO_INTERRUPT;
	device->used = page_address(pages + used_at / PAGE_SIZE);
	outl(device->ports + VIRTIO_QUEUE_FRAME, page_to_pfn(pages));
	return 0;
}

int virtio_start(struct virtio *device)
{
	int err;

	if (!enable_device(device))
		return -ENODEV;
	outb(device->ports + VIRTIO_STATUS, STATUS_RESET);
	outb(device->ports + VIRTIO_STATUS, STATUS_DRIVER_FOUND);
	device->features &= inl(device->ports + VIRTIO_DEVICE_FEATURES);
	outl(device->ports + VIRTIO_DRIVER_FEATURES, device->features);
	err = set_up_queue(device);
	outb(device->ports + VIRTIO_STATUS,
	     err ? STATUS_RESET : STATUS_DRIVER_FOUND | STATUS_DRIVER_OK);
	return err;
}

__notrace void virtio_submit(struct virtio *device, u16 head)
{
	u16 index = device->available->index;

	device->available->ring[index % device->size] = head;
	__atomic_store_n(&device->available->index, index + 1, __ATOMIC_SEQ_CST);
	outw(device->ports + VIRTIO_QUEUE_NOTIFY, device->queue);
}
