/*
 * Random numbers: ChaCha20 (RFC 8439) that replaces its key with its own output at every use. The
 * seed is RDRAND, which QEMU answers from the host's generator, or else the jitter of the TSC.
 */
#include "jitter.h"
#include <arch/machine.h>
#include <kernel/printk.h>
#include <kernel/random.h>
#include <kernel/string.h>
#include <kernel/syscall.h>
#include <kernel/task.h>
#include <kernel/uaccess.h>

#define KEY_WORDS 8
#define BLOCK_WORDS 16
#define DOUBLE_ROUNDS 10
#define OUTPUT_BYTES ((BLOCK_WORDS - KEY_WORDS) * sizeof(u32))

#define GRND_NONBLOCK 0x1U
#define GRND_RANDOM 0x2U
#define GRND_INSECURE 0x4U

static struct spinlock random_lock;
static u32 key[KEY_WORDS]; /* random_lock */

static u32 rotate(u32 value, int bits)
{
	return value << bits | value >> (32 - bits);
}

static void quarter_round(u32 *x, int a, int b, int c, int d)
{
	x[a] += x[b];
	x[d] = rotate(x[d] ^ x[a], 16);
	x[c] += x[d];
	x[b] = rotate(x[b] ^ x[c], 12);
	x[a] += x[b];
	x[d] = rotate(x[d] ^ x[a], 8);
	x[c] += x[d];
	x[b] = rotate(x[b] ^ x[c], 7);
}

static void double_round(u32 *x)
{
	for (int i = 0; i < 4; i++)
		quarter_round(x, i, 4 + i, 8 + i, 12 + i);
	for (int i = 0; i < 4; i++)
		quarter_round(x, i, 4 + (i + 1) % 4, 8 + (i + 2) % 4, 12 + (i + 3) % 4);
}

/* Makes one block, with the time as its nonce, and takes its first half as the next key. */
static void next_block(u32 block[BLOCK_WORDS])
{
	const u64 nonce[] = { rdtsc(), realtime_ns() };
	u32 input[BLOCK_WORDS];

	memcpy(input, "expand 32-byte k", 4 * sizeof(u32));
	memcpy(input + 4, key, sizeof(key));
	memcpy(input + 4 + KEY_WORDS, nonce, sizeof(nonce));
	memcpy(block, input, sizeof(input));
	for (int round = 0; round < DOUBLE_ROUNDS; round++)
		double_round(block);
	for (int i = 0; i < BLOCK_WORDS; i++)
		block[i] += input[i];
	memcpy(key, block, sizeof(key));
}

void random_bytes(void *buffer, size_t length)
{
	u32 block[BLOCK_WORDS];

	for (size_t done = 0; done < length; done += OUTPUT_BYTES) {
		unsigned long flags = spin_lock_irqsave(&random_lock);

		next_block(block);
		spin_unlock_irqrestore(&random_lock, flags);
		memcpy((char *)buffer + done, block + KEY_WORDS, min(length - done, OUTPUT_BYTES));
	}
}

void random_mix(const void *data, size_t length)
{
	u32 block[BLOCK_WORDS];

	for (size_t done = 0; done < length; done += sizeof(key)) {
		unsigned long flags = spin_lock_irqsave(&random_lock);

		for (size_t i = 0; i < min(length - done, sizeof(key)); i++)
			((u8 *)key)[i] ^= ((const u8 *)data)[done + i];
		next_block(block);
		spin_unlock_irqrestore(&random_lock, flags);
	}
}

static bool seed_from_cpu(void)
{
	for (int i = 0; i < KEY_WORDS; i++) {
		u64 value = arch_random();

		if (!value)
			return false;
		random_mix(&value, sizeof(value));
	}
	return true;
}

static u64 time_stirring(u32 *pool, int rounds)
{
	u64 start = rdtsc(), spent;

	while (rounds--)
		double_round(pool);
	spent = rdtsc() - start;
	pool[0] ^= spent;
	return spent;
}

void random_init(void)
{
	u32 pool[BLOCK_WORDS] = { 0 };

	if (seed_from_cpu())
		pr_info("random: seeded from RDRAND");
	else if (gather_jitter(time_stirring, pool))
		pr_info("random: seeded from timing jitter");
	else
		pr_warn("random: no RDRAND and no timing jitter, so the numbers are predictable");
	random_mix(pool, sizeof(pool));
}

SYSCALL_DEFINE3(getrandom, char __user *, ubuf, size_t, len, unsigned int, flags)
{
	char chunk[256];
	size_t done = 0;

	if (flags & ~(GRND_NONBLOCK | GRND_RANDOM | GRND_INSECURE))
		return -EINVAL;
	while (done < len && !(done && signal_pending())) {
		size_t size = min(len - done, sizeof(chunk));

		random_bytes(chunk, size);
		if (copy_to_user(ubuf + done, chunk, size))
			return done ? (long)done : -EFAULT;
		done += size;
	}
	return (long)done;
}
