/* The ioctls that describe the loopback device, and take it up and down. */
#include "net.h"

#include <kernel/string.h>
#include <kernel/syscall.h>
#include <kernel/task.h>
#include <kernel/uaccess.h>
#include <uapi/if.h>

static struct sockaddr_in address_of(u32 address)
{
	return endpoint_to_sockaddr((struct endpoint){ .address = address });
}

static int list_interfaces(struct ifconf __user *argument)
{
	struct ifreq entry = { .ifr_name = LOOPBACK_NAME };
	struct ifconf list;

	if (copy_from_user(&list, argument, sizeof(list)))
		return -EFAULT;
	if (list.ifc_req && list.ifc_len < (int)sizeof(entry))
		return put_user(0, &argument->ifc_len);
	entry.ifr_addr = address_of(LOOPBACK_ADDRESS);
	if (list.ifc_req && copy_to_user(list.ifc_req, &entry, sizeof(entry)))
		return -EFAULT;
	return put_user(sizeof(entry), &argument->ifc_len);
}

static int describe(unsigned command, struct ifreq *request)
{
	switch (command) {
	case SIOCGIFNAME:
		strlcpy(request->ifr_name, LOOPBACK_NAME, IFNAMSIZ);
		return 0;
	case SIOCGIFINDEX:
		request->ifr_value = LOOPBACK_INDEX;
		return 0;
	case SIOCGIFFLAGS:
		request->ifr_flags = IFF_LOOPBACK | (loopback_is_up() ? IFF_UP | IFF_RUNNING : 0);
		return 0;
	case SIOCGIFADDR:
	case SIOCGIFDSTADDR:
		request->ifr_addr = address_of(LOOPBACK_ADDRESS);
		return 0;
	case SIOCGIFBRDADDR:
		request->ifr_addr = address_of(INADDR_ANY);
		return 0;
	case SIOCGIFNETMASK:
		request->ifr_addr = address_of(LOOPBACK_NETMASK);
		return 0;
	case SIOCGIFHWADDR:
		request->ifr_hwaddr = (struct sockaddr){ .sa_family = ARPHRD_LOOPBACK };
		return 0;
	case SIOCGIFMTU:
		request->ifr_value = LOOPBACK_MTU;
		return 0;
	case SIOCGIFMETRIC:
	case SIOCGIFTXQLEN: /* nothing waits to be sent */
		request->ifr_value = 0;
		return 0;
	default:
		return -ENOTTY;
	}
}

static int configure(unsigned command, const struct ifreq *request)
{
	if (!capable(CAP_NET_ADMIN))
		return -EPERM;
	if (command == SIOCSIFFLAGS) {
		loopback_set_up(request->ifr_flags & IFF_UP);
		return 0;
	}
	/* Start-up scripts say `ifconfig lo 127.0.0.1`, which changes nothing. */
	if (request->ifr_addr.sin_family != AF_INET)
		return -EINVAL;
	if (ntohl(request->ifr_addr.sin_addr) == LOOPBACK_ADDRESS)
		return 0;
	syscall_unsupported("ioctl: another address for lo");
	return -EOPNOTSUPP;
}

long interface_ioctl(unsigned command, void __user *argument)
{
	struct ifreq request;
	int err;

	if (command < SIOCGIFNAME || command > SIOCGIFTXQLEN)
		return -ENOTTY;
	if (command == SIOCGIFCONF)
		return list_interfaces(argument);
	if (copy_from_user(&request, argument, sizeof(request)))
		return -EFAULT;
	if (command == SIOCGIFNAME ? request.ifr_value != LOOPBACK_INDEX
				   : strcmp(request.ifr_name, LOOPBACK_NAME) != 0)
		return -ENODEV;
	if (command == SIOCSIFFLAGS || command == SIOCSIFADDR)
		return configure(command, &request);
	err = describe(command, &request);
	return err ? err : copy_to_user(argument, &request, sizeof(request));
}
