/* The system's names, as uname(2) and /proc/version give them. */
#ifndef KERNEL_UTS_H
#define KERNEL_UTS_H

/* Programs choose their behaviour by these, so they name the interface that we follow. */
#define UTS_SYSNAME "Linux"
#define UTS_RELEASE "6.12.0-tracekern"
#define UTS_VERSION "#1 SMP PREEMPT"
#define UTS_MACHINE "x86_64"

#define UTS_LENGTH 65 /* of each name, which zeroes pad */

/* Context: task; may sleep. */
void uts_get_hostname(char name[UTS_LENGTH]);
void uts_set_hostname(const char name[UTS_LENGTH]);
void uts_set_domainname(const char name[UTS_LENGTH]);

#endif
