/* The system's names, as uname(2) and /proc/version give them. */
#ifndef KERNEL_UTS_H
#define KERNEL_UTS_H

/* Programs choose their behaviour by these, so they name the interface that we follow. */
#define UTS_SYSNAME "Linux"
#define UTS_RELEASE "6.12.0-tracekern"
#define UTS_VERSION "#1 SMP PREEMPT"
#define UTS_MACHINE "x86_64"

#define UTS_LENGTH 65 /* of each name, which zeroes pad */

struct new_utsname {
	char sysname[UTS_LENGTH], nodename[UTS_LENGTH], release[UTS_LENGTH];
	char version[UTS_LENGTH], machine[UTS_LENGTH], domainname[UTS_LENGTH];
};

extern struct mutex uts_lock;
extern struct new_utsname uts_names; /* uts_lock */

#endif
