/* The first 16550 UART. Output is polled; input comes by interrupt. */
#include <arch/io.h>
#include <kernel/compiler.h>
#include <kernel/irq.h>
#include <kernel/printk.h>
#include <kernel/serial.h>
#include <kernel/spinlock.h>

#define UART_BASE 0x3f8
#define UART_IRQ 4
#define UART_FIFO_SIZE 16

#define UART_DATA (UART_BASE + 0)
#define UART_INTERRUPTS (UART_BASE + 1)
#define UART_DIVISOR_LOW (UART_BASE + 0)
#define UART_DIVISOR_HIGH (UART_BASE + 1)
#define UART_FIFO_CONTROL (UART_BASE + 2)
#define UART_LINE_CONTROL (UART_BASE + 3)
#define UART_MODEM_CONTROL (UART_BASE + 4)
#define UART_LINE_STATUS (UART_BASE + 5)

#define INTERRUPT_ON_INPUT 0x01
#define FIFO_ENABLE_TRIGGER_14 0xc1
#define LINE_8N1 0x03
#define LINE_DIVISOR_ACCESS 0x80
#define DIVISOR_115200 1
#define MODEM_DTR_RTS_IRQ 0x0b
#define MODEM_LOOPBACK 0x10
#define STATUS_INPUT_READY 0x01
#define STATUS_OUTPUT_EMPTY 0x20
#define STATUS_NO_UART 0xff

/* The most that is written with interrupts off. A line of the log fits, and so stays whole. */
#define WRITE_BURST 256
/* The most that one interrupt reads, so that a flood of input cannot hold the CPU. */
#define READ_BURST 256

static struct spinlock output_lock;

static struct spinlock input_lock;
static bool (*receiver)(char byte); /* immutable once interrupts are on */
static bool input_waits;	    /* input_lock: waiting_byte was read but not accepted */
static char waiting_byte;	    /* input_lock */

static bool input_ready(void)
{
	u8 status = inb(UART_LINE_STATUS);

	return status != STATUS_NO_UART && (status & STATUS_INPUT_READY);
}

void serial_init(void)
{
	outb(UART_INTERRUPTS, 0);
	outb(UART_LINE_CONTROL, LINE_DIVISOR_ACCESS);
	outb(UART_DIVISOR_LOW, DIVISOR_115200);
	outb(UART_DIVISOR_HIGH, 0);
	outb(UART_LINE_CONTROL, LINE_8N1);

	/* Enabling the FIFO drops a byte typed ahead: save it, with the line disconnected. */
	outb(UART_MODEM_CONTROL, MODEM_LOOPBACK);
	input_waits = input_ready();
	if (input_waits)
		waiting_byte = (char)inb(UART_DATA);
	outb(UART_FIFO_CONTROL, FIFO_ENABLE_TRIGGER_14);
	outb(UART_MODEM_CONTROL, MODEM_DTR_RTS_IRQ);
}

/* Writes what the UART takes without waiting. */
static size_t write_burst(const char *bytes, size_t length)
{
	size_t done = 0;

	while (done < length && (inb(UART_LINE_STATUS) & STATUS_OUTPUT_EMPTY)) {
		size_t chunk = min_t(size_t, length - done, UART_FIFO_SIZE);

		outsb(UART_DATA, bytes + done, chunk);
		done += chunk;
	}
	return done;
}

void serial_write(const char *bytes, size_t length)
{
	while (length) {
		unsigned long flags = spin_lock_irqsave(&output_lock);
		size_t done = write_burst(bytes, min_t(size_t, length, WRITE_BURST));

		spin_unlock_irqrestore(&output_lock, flags);
		if (!done)
			cpu_relax();
		bytes += done;
		length -= done;
	}
}

void serial_break_lock(void)
{
	spin_lock_init(&output_lock);
}

/*
 * Hands input to the receiver, and says whether there was any. The interrupt is edge-triggered, so
 * it is off meanwhile: turning it on again makes a new edge if input is left.
 */
static bool drain_input(void)
{
	unsigned int count;

	outb(UART_INTERRUPTS, 0);
	for (count = 0; count < READ_BURST && (input_waits || input_ready()); count++) {
		if (!input_waits)
			waiting_byte = (char)inb(UART_DATA);
		input_waits = !receiver(waiting_byte);
		if (input_waits)
			return true;
	}
	outb(UART_INTERRUPTS, INTERRUPT_ON_INPUT);
	return count > 0;
}

static bool serial_interrupt(void)
{
	bool handled;

	spin_lock(&input_lock);
	handled = drain_input();
	spin_unlock(&input_lock);
	return handled;
}

void serial_resume_input(void)
{
	unsigned long flags = spin_lock_irqsave(&input_lock);

	if (input_waits)
		drain_input();
	spin_unlock_irqrestore(&input_lock, flags);
}

void serial_set_receiver(bool (*receive)(char byte))
{
	static const struct irqaction handler = { "ttyS0", serial_interrupt };
	unsigned long flags;

	receiver = receive;
	if (irq_register(UART_IRQ, &handler))
		panic("the serial port's interrupt is taken");
	flags = spin_lock_irqsave(&input_lock);
	drain_input();
	spin_unlock_irqrestore(&input_lock, flags);
}
