/* Flags and values of clone, wait and the scheduling calls. */
#ifndef UAPI_SCHED_H
#define UAPI_SCHED_H

#include <stdint.h>

#define CSIGNAL 0x000000ff
#define CLONE_VM 0x00000100
#define CLONE_FS 0x00000200
#define CLONE_FILES 0x00000400
#define CLONE_SIGHAND 0x00000800
#define CLONE_VFORK 0x00004000
#define CLONE_THREAD 0x00010000
#define CLONE_SYSVSEM 0x00040000
#define CLONE_SETTLS 0x00080000
#define CLONE_PARENT_SETTID 0x00100000
#define CLONE_CHILD_CLEARTID 0x00200000
#define CLONE_DETACHED 0x00400000
#define CLONE_UNTRACED 0x00800000
#define CLONE_CHILD_SETTID 0x01000000
#define CLONE_CLEAR_SIGHAND 0x100000000UL /* clone3 only */

#define WNOHANG 0x00000001U
#define WSTOPPED 0x00000002U
#define WEXITED 0x00000004U
#define WCONTINUED 0x00000008U
#define WNOWAIT 0x01000000U
#define __WNOTHREAD 0x20000000U
#define __WALL 0x40000000U
#define __WCLONE 0x80000000U

#define P_ALL 0
#define P_PID 1
#define P_PGID 2

/* How wait4 encodes what became of a child. One that a signal killed has just that signal. */
#define STATUS_EXITED(code) (((code)&0xff) << 8)
#define STATUS_STOPPED(sig) ((sig) << 8 | 0x7f)
#define STATUS_CONTINUED 0xffff

#define SCHED_NORMAL 0
#define SCHED_FIFO 1
#define SCHED_RR 2

#endif
