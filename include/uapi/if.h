/* The commands of ioctl(2) that describe network interfaces, through any socket. */
#ifndef UAPI_IF_H
#define UAPI_IF_H

#include <uapi/in.h>

#define SIOCGIFNAME 0x8910
#define SIOCGIFCONF 0x8912
#define SIOCGIFFLAGS 0x8913
#define SIOCSIFFLAGS 0x8914
#define SIOCGIFADDR 0x8915
#define SIOCSIFADDR 0x8916
#define SIOCGIFDSTADDR 0x8917
#define SIOCGIFBRDADDR 0x8919
#define SIOCGIFNETMASK 0x891b
#define SIOCGIFMETRIC 0x891d
#define SIOCGIFMTU 0x8921
#define SIOCGIFHWADDR 0x8927
#define SIOCGIFINDEX 0x8933
#define SIOCGIFTXQLEN 0x8942

#define IFNAMSIZ 16

#define IFF_UP 0x01
#define IFF_LOOPBACK 0x08
#define IFF_RUNNING 0x40

#define ARPHRD_LOOPBACK 772

struct ifreq {
	char ifr_name[IFNAMSIZ];
	union {
		struct sockaddr_in ifr_addr;
		struct sockaddr ifr_hwaddr;
		short ifr_flags;
		int ifr_value;
		u64 ifr_padding[3];
	};
};

struct ifconf {
	int ifc_len;
	struct ifreq __user *ifc_req;
};

_Static_assert(sizeof(struct ifreq) == 40, "struct ifreq on x86_64");

#endif
