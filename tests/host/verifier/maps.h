/* The maps that the verifier's test programs can use. */
#ifndef VERIFIER_MAPS_H
#define VERIFIER_MAPS_H

#define VALUE_SIZE 64

enum {
	HASH,
	GLOBALS,
	CONSTANTS,
	WRITE_ONLY,
	RING
};

/* A compiled program names a map by a 64-bit constant with this high half, and needs no linking. */
#define MAP_MARK 0x4d4150

#endif
