/* Something to probe: its init function calls step(), and its exit function does again. */
#include <linux/module.h>

#ifdef OTHER_CODE
#define WORK "lea 2(%1), %0"
#else
#define WORK "lea 1(%1), %0"
#endif

/* Without a frame, so that its work is the first instruction after the entry's five bytes. */
static __attribute__((noipa, optimize("omit-frame-pointer"))) long step(long number)
{
	long result;

	__asm__(WORK : "=a"(result) : "D"(number));
	return result;
}

static int __init probed_init(void)
{
	pr_info("probed: %ld\n", step(10));
	return 0;
}

static void __exit probed_exit(void)
{
	step(20);
}

module_init(probed_init);
module_exit(probed_exit);
MODULE_LICENSE("GPL");
