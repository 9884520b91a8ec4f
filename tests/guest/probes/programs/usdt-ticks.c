/* Calls a function three times, and fires the USDT probe ticks:tick if its semaphore is raised. */
#include <stdio.h>

#define FRAMED __attribute__((noipa, optimize("no-omit-frame-pointer")))

volatile unsigned short tick_semaphore __attribute__((section(".probes")));

/* SystemTap's note: the addresses of the probe, the base and the semaphore, then three strings. */
static FRAMED void tick(long number)
{
	__asm__ volatile("1: nop\n"
			 ".pushsection .stapsdt.base, \"a\"\n"
			 "2: .byte 0\n"
			 ".popsection\n"
			 ".pushsection .note.stapsdt, \"\", @note\n"
			 ".balign 4\n"
			 ".long 8, 4f - 3f, 3\n"
			 ".asciz \"stapsdt\"\n"
			 "3: .quad 1b, 2b, tick_semaphore\n"
			 ".asciz \"ticks\", \"tick\", \"-8@%0\"\n"
			 "4: .balign 4\n"
			 ".popsection"
			 :
			 : "r"(number));
}

FRAMED long square(long number)
{
	volatile long kept = number; /* so that it has a frame */

	return kept * number;
}

FRAMED int main(void)
{
	int watched = 0;

	for (long number = 1; number <= 3; number++) {
		square(number);
		if (tick_semaphore) {
			tick(number);
			watched++;
		}
	}
	printf("watched %d\n", watched);
	return 0;
}
