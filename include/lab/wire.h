/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * wire: the frames that host and agent exchange. It needs libc alone.
 *
 * A frame is the bytes 'L' 'b', its type, a zero, its payload's length as 32 little-endian bits,
 * and the payload. That is raw bytes, or fields: "key=value" strings, each ending in a NUL, whose
 * keys may repeat. Agent and host come from one build, so there is nothing to negotiate: a run of
 * another release gets this one's agent when it is resumed or replayed.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define LAB_WIRE_PORT "labctl"			  /* the virtio port's name */
#define LAB_WIRE_GAVE_UP "labctl agent gave up: " /* on the console, if there is no port */
#define LAB_WIRE_FAILURES "/lab/failures" /* the FIFO that scripts report failed commands to */
#define LAB_WIRE_SCRATCH "labctl-scratch" /* with its index, a scratch disk's serial number */
#define LAB_WIRE_HEADER 8
#define LAB_WIRE_LIMIT (4U << 20)  /* of a payload */
#define LAB_WIRE_INJECTIONS 100000 /* the most allocations that one trial fails */
#define LAB_WIRE_PATIENCE 5	   /* such a run may take so many times as long as the usual one */
#define LAB_WIRE_FIRST_SLOT 0x10   /* the PCI slot of device 0 */

/*
 * Trial artefacts: files that the agent sends by name, and that the host keeps under that name in
 * the trial's folder. The host refuses any name that is not in LAB_ARTEFACTS.
 */
#define LAB_ARTEFACT_STACKS "stacks.folded" /* "outer;inner NANOSECONDS" on each line */
#define LAB_ARTEFACT_BOOT \
	"boot.log" /* the kernel's whole log of its boot, if a test failed in it */
#define LAB_ARTEFACTS LAB_ARTEFACT_STACKS, LAB_ARTEFACT_BOOT

typedef enum {
	/*
	 * To the agent, once. Fields: marker, seed, setup, run, env*, device* ("vvvv:dddd DRIVER"),
	 * proof* ("INDEX tracepoint|kprobe TARGET [FILTER]"), counter*, collect*, runs, warmup,
	 * strict, measure, instructions, sample_period (ns), stdin, terminal, rows, columns,
	 * entropy, time (ns since 1970), password, patience (ms for which output is held without a
	 * look), shell, scratch (how many), unmount, inject (the script, unwrapped), within (a
	 * symbol).
	 */
	LAB_FRAME_JOB = 1,
	LAB_FRAME_STDIN,  /* bytes; none for the end of input */
	LAB_FRAME_RESIZE, /* rows, columns */

	/* From the agent, in this order as far as they mark progress. */
	LAB_FRAME_HELLO = 16,	   /* what the guest is: release, build_id, cpus, ... */
	LAB_FRAME_SETUP,	   /* taint */
	LAB_FRAME_SETUP_OUTPUT,	   /* bytes */
	LAB_FRAME_CASE,		   /* deviceN */
	LAB_FRAME_STDOUT,	   /* bytes */
	LAB_FRAME_STDERR,	   /* bytes */
	LAB_FRAME_SIGNAL,	   /* pid, process, number, and if known code and address */
	LAB_FRAME_REPEAT,	   /* warmup, status, signal, time.NAME, counter.NAME */
	LAB_FRAME_ARTEFACT,	   /* an artefact's name, a NUL, and bytes to append to it */
	LAB_FRAME_FILE,		   /* the path of a collected file */
	LAB_FRAME_FILE_DATA,	   /* bytes */
	LAB_FRAME_DONE,		   /* taint, proof.INDEX, hold.NAME, password */
	LAB_FRAME_REMARK,	   /* text */
	LAB_FRAME_FAILURE,	   /* text; the agent has given up */
	LAB_FRAME_FAILED_COMMANDS, /* bytes from LAB_WIRE_FAILURES */
	LAB_FRAME_CHECKER_OFF,	   /* the name of a kernel checker that has turned itself off */
	LAB_FRAME_INJECTED,	   /* nothing; a run in which an allocation failed has ended */
} LabFrameType;

void lab_wire_header(uint8_t header[LAB_WIRE_HEADER], LabFrameType type, uint32_t length);
/* False if it is no header, or the length is over the limit. The type may be any. */
bool lab_wire_parse_header(const uint8_t header[LAB_WIRE_HEADER], LabFrameType *type,
			   uint32_t *length);

/* Zeroed, it is empty. Free `data` when done. */
typedef struct {
	char *data;
	size_t length;
} LabFields;

/* Appends one "key=value". Aborts if memory runs out. */
void lab_fields_add(LabFields *fields, const char *format, ...)
	__attribute__((format(printf, 2, 3)));
/* The whole field after `previous`, or the first if that is NULL. One without its NUL is none. */
const char *lab_fields_next(const LabFields *fields, const char *previous);
/* The value of the next field with that key after the value `previous`, which may be NULL. */
const char *lab_fields_find(const LabFields *fields, const char *key, const char *previous);
/* The first such value as a decimal number, or `otherwise`. */
int64_t lab_fields_number(const LabFields *fields, const char *key, int64_t otherwise);

#define LAB_FIELDS_EACH(value, fields, key) \
	for (const char *value = NULL; ((value) = lab_fields_find(fields, key, value));)
