/*
 * /dev/hostdata, the bulk channel to the host. Each write, cut at HOSTDATA_FRAME_MAX, arrives as
 * one frame on the open file's channel. tools/tracekern/spool.py is the other end.
 */
#ifndef UAPI_HOSTDATA_H
#define UAPI_HOSTDATA_H

#define HOSTDATA_PATH "/dev/hostdata"
#define HOSTDATA_VERSION 2
#define HOSTDATA_FRAME_MAX (576 << 10) /* room for the largest page of a ring */

/* ioctl: the argument is the channel, 0 at first. */
#define HOSTDATA_SET_CHANNEL 0x4801

/*
 * Opening this starts a recording of every ring, and closing it stops all tracing. It polls as
 * readable when there are pages to send, which this ioctl does.
 */
#define HOSTTRACE_PATH "/dev/hosttrace"
#define HOSTTRACE_SEND 0x4802

enum hostdata_channel {
	HOSTDATA_STARTED = 1,	 /* the recorder's command is about to run */
	HOSTDATA_UNKNOWN = 2,	 /* lines: a kind, a pattern that has no match, all its names */
	HOSTDATA_REFUSED = 3,	 /* why the recorder gave up */
	HOSTDATA_ENTRY = 4,	 /* a file's mode in octal, a space, and its name */
	HOSTDATA_CONTENTS = 5,	 /* the next piece of that file, or a link's target */
	HOSTDATA_UNREADABLE = 6, /* why a file, or the rest of the last one, was not sent */
	HOSTDATA_SENT_ALL = 7,
	HOSTDATA_FINISHED = 8, /* the recorder's command has ended */
	HOSTDATA_PAGE = 9,     /* struct hostdata_page, its names, and its records */
	HOSTDATA_SYMBOLS = 10, /* those of code that is being unloaded */
};

struct hostdata_frame {
	unsigned short version;
	unsigned short channel;
	unsigned int length; /* of what follows */
};

/*
 * A page of a ring, or with no records just news of the ring's losses. The three counts only grow,
 * so a jump in one is a loss, and 0 says nothing new.
 */
struct hostdata_page {
	unsigned long long instance; /* its serial number */
	unsigned short cpu, ring;
	unsigned int names_length; /* of the instance's name, a NUL, and its clock's */
	unsigned long long sequence, time, records;
	unsigned long long records_before, dropped_before, turned_away;
};

#endif
