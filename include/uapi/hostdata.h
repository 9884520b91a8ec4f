/*
 * /dev/hostdata, the bulk channel to the host. Each write, cut at HOSTDATA_FRAME_MAX, arrives as
 * one frame on the open file's channel. tools/tracekern/spool.py is the other end.
 */
#ifndef UAPI_HOSTDATA_H
#define UAPI_HOSTDATA_H

#define HOSTDATA_PATH "/dev/hostdata"
#define HOSTDATA_VERSION 1
#define HOSTDATA_FRAME_MAX (512 << 10) /* the largest page of a ring */

/* ioctl: the argument is the channel, 0 at first. */
#define HOSTDATA_SET_CHANNEL 0x4801

enum hostdata_channel {
	HOSTDATA_STARTED = 1,	 /* the recorder's command is about to run */
	HOSTDATA_UNKNOWN = 2,	 /* a pattern that matches nothing, a newline, and all events */
	HOSTDATA_REFUSED = 3,	 /* why the recorder gave up */
	HOSTDATA_ENTRY = 4,	 /* a file's mode in octal, a space, and its name */
	HOSTDATA_CONTENTS = 5,	 /* the next piece of that file, or a link's target */
	HOSTDATA_UNREADABLE = 6, /* why a file, or the rest of the last one, was not sent */
	HOSTDATA_SENT_ALL = 7,
	HOSTDATA_FINISHED = 8,	  /* the recorder's command has ended */
	HOSTDATA_FIRST_CPU = 256, /* plus a CPU's number: a page of its ring */
};

struct hostdata_frame {
	unsigned short version;
	unsigned short channel;
	unsigned int length; /* of what follows */
};

#endif
