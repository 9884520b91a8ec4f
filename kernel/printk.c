/*
 * The kernel log: a ring of fixed-size records, appended to without a lock.
 *
 * Record N lives in slot N % LOG_RECORDS, whose stamp is N + 1 once it is complete. A writer
 * claims N only if record N - LOG_RECORDS is complete, so two never share a slot. A reader copies
 * a record and then checks that its stamp has not changed.
 *
 * The console and the readers of /dev/kmsg need locks, so a writer serves them only if it is a
 * preemptible task. Otherwise the next timer tick does.
 */
#include <kernel/log.h>
#include <kernel/serial.h>
#include <kernel/string.h>
#include <kernel/task.h>
#include <trace/events/printk.h>

DEFINE_WAIT_QUEUE(log_readers);

static struct log_record records[LOG_RECORDS];
static u64 next_sequence; /* atomic */
static bool panicking;

static struct spinlock console_lock;
static u64 console_sequence;		    /* write: console_lock */
static int console_level = CONSOLE_DEFAULT; /* the levels below it are shown */

u64 log_next_sequence(void)
{
	return __atomic_load_n(&next_sequence, __ATOMIC_ACQUIRE);
}

u64 log_first_sequence(void)
{
	u64 next = log_next_sequence();

	return next > LOG_RECORDS ? next - LOG_RECORDS : 0;
}

static u64 stamp_of(u64 sequence)
{
	return __atomic_load_n(&records[sequence % LOG_RECORDS].stamp, __ATOMIC_ACQUIRE);
}

bool log_readable(u64 sequence)
{
	return stamp_of(sequence) == sequence + 1 || sequence < log_first_sequence();
}

/* Fails only if the log has gone all the way round while some writer was interrupted. */
static bool claim(u64 *sequence)
{
	for (;;) {
		u64 next = log_next_sequence();

		*sequence = next;
		if (next >= LOG_RECORDS && stamp_of(next) != next - LOG_RECORDS + 1) {
			if (next == log_next_sequence())
				return false;
		} else if (__atomic_compare_exchange_n(&next_sequence, &next, next + 1, false,
						       __ATOMIC_SEQ_CST, __ATOMIC_RELAXED)) {
			return true;
		}
	}
}

/* A probe on printk:console may itself print, so the event does not nest within a context. */
static void fire_console_event(const char *text)
{
	static bool firing[MAX_CPUS][CONTEXT_LEVELS];
	bool *busy = &firing[cpu_id()][context_level()];

	if (*busy)
		return;
	WRITE_ONCE(*busy, true);
	trace_console(text);
	WRITE_ONCE(*busy, false);
}

/* Prints what the console has not yet shown. Context: task or interrupt. */
static void console_flush(void);

void log_append(u8 priority, const char *text)
{
	u64 sequence;

	preempt_disable();
	if (claim(&sequence)) {
		struct log_record *record = &records[sequence % LOG_RECORDS];

		__atomic_store_n(&record->stamp, 0, __ATOMIC_SEQ_CST);
		record->ns = clock_ns();
		record->priority = priority;
		strlcpy(record->text, text, sizeof(record->text));
		__atomic_store_n(&record->stamp, sequence + 1, __ATOMIC_RELEASE);
	}
	fire_console_event(text);
	preempt_enable();

	if (preemptible())
		console_flush();
}

int log_copy_record(u64 sequence, struct log_record *copy)
{
	if (stamp_of(sequence) == sequence + 1) {
		*copy = records[sequence % LOG_RECORDS];
		__atomic_thread_fence(__ATOMIC_ACQUIRE);
		if (stamp_of(sequence) == sequence + 1)
			return 0;
	}
	return sequence < log_first_sequence() ? -EPIPE : -EAGAIN;
}

static size_t format_line(char *line, size_t size, const struct log_record *record)
{
	return snprintf(line, size, "[%5lu.%06lu] %s", record->ns / NSEC_PER_SEC,
			record->ns % NSEC_PER_SEC / NSEC_PER_USEC, record->text);
}

/* The length of the control character at `at`, if there is one: C0 but for a tab, or C1 in UTF-8.
 */
static size_t control_length(const char *at)
{
	if (*at == '\xc2' && (at[1] & 0xe0) == 0x80)
		return 2;
	return trace_is_control(*at) && *at != '\t';
}

/* Programs choose some of the text, and must not steer the terminal or forge a line with it. */
static void console_write_line(const char *line)
{
	while (*line) {
		char escape[sizeof("\\xff")];
		size_t plain = 0;

		while (!control_length(line + plain))
			plain++;
		serial_write(line, plain);
		line += plain;
		for (size_t left = *line ? control_length(line) : 0; left; left--)
			serial_write(escape,
				     snprintf(escape, sizeof(escape), "\\x%02x", (u8)*line++));
	}
	serial_write("\r\n", 2);
}

/* Deals with one record, and says whether there was one. */
static bool console_advance(void)
{
	char line[LOG_PREFIXED_MAX];
	struct log_record record;
	int err = log_copy_record(console_sequence, &record);

	if (err == -EAGAIN)
		return false;
	WRITE_ONCE(console_sequence, err ? log_first_sequence() : console_sequence + 1);
	if (!err && (record.priority & LEVEL_MASK) < READ_ONCE(console_level)) {
		format_line(line, sizeof(line), &record);
		console_write_line(line);
	}
	return true;
}

/* Shows the records that are due and releases console_lock. Interrupts get in between records. */
static __linux_name void console_unlock(unsigned long flags)
{
	u64 end = log_next_sequence();

	while (console_sequence < end && console_advance()) {
		spin_unlock_irqrestore(&console_lock, flags);
		flags = spin_lock_irqsave(&console_lock);
	}
	spin_unlock_irqrestore(&console_lock, flags);
	wake_up(&log_readers);
}

static void console_flush(void)
{
	console_unlock(spin_lock_irqsave(&console_lock));
}

void log_tick(void)
{
	if (READ_ONCE(console_sequence) != log_next_sequence())
		console_flush();
}

void console_set_level(int level)
{
	WRITE_ONCE(console_level, level);
}

void console_set_quiet(void)
{
	console_set_level(CONSOLE_PANICS_ONLY);
}

/* The other CPUs have been stopped, perhaps holding the locks or in the middle of a record. */
void log_begin_panic(void)
{
	panicking = true;
	serial_break_lock();
	serial_write("\r\n", 2);
	/* Errors are likely to explain the panic, even to someone who asked for quiet. */
	if (console_level <= LOG_ERR) {
		console_level = LOG_ERR + 1;
		console_sequence = log_first_sequence();
	}
	while (console_sequence < log_next_sequence()) {
		if (!console_advance())
			console_sequence++;
	}
}

static void log_vprintf(enum log_level level, const char *format, va_list arguments)
{
	char text[LOG_TEXT_MAX];
	size_t length;

	while (format[0] == KERN_SOH[0] && format[1] >= '0' && format[1] <= '0' + LOG_DEBUG) {
		level = format[1] - '0';
		format += 2;
	}
	vsnprintf(text, sizeof(text), format, arguments);
	length = strlen(text);
	if (length && text[length - 1] == '\n')
		text[--length] = '\0';

	if (READ_ONCE(panicking))
		console_write_line(text);
	else
		log_append(level, text);
}

void log_printf(enum log_level level, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	log_vprintf(level, format, arguments);
	va_end(arguments);
}

size_t log_syslog_line(u64 sequence, char line[static LOG_PREFIXED_MAX])
{
	const size_t size = LOG_PREFIXED_MAX;
	struct log_record record;
	size_t length;

	if (log_copy_record(sequence, &record))
		return 0;
	length = snprintf(line, size, "<%u>", record.priority);
	length += format_line(line + length, size - length, &record);
	line[length++] = '\n';
	return length;
}
