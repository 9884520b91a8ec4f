/* Doubly linked lists. */
#ifndef LINUX_LIST_H
#define LINUX_LIST_H

#include <kernel/list.h>

#define list_del_init list_del

#endif
