/* SPDX-License-Identifier: GPL-2.0-or-later */
/* klog: findings in a kernel log, in one pass and bounded memory, and their source lines. */
#pragma once

#include "lab/model.h"

typedef struct {
	/*
	 * Set for the console of one of the lab's guests, which boot with
	 * console_msg_format=syslog. Only lines with a priority below <8> are then the kernel's,
	 * and the line "labctl MARKER PHASE", logged from user space, begins a phase. NULL for any
	 * other log.
	 */
	const char *marker;
	const LabStrings *watch; /* regular expressions for LabLog.matched, or NULL */
	gint64 dump_offset; /* if not 0: from this byte on, tasks are read and no finding begins */
	/*
	 * If set, called for each line of the log that is not blank. `text` is lent; it has lost
	 * its prefix (priority, time stamp, caller id) and kept its indentation. `kernel` is FALSE
	 * for a line that user space wrote to /dev/kmsg. Not called for the lab's markers, the hang
	 * dump, or console output that did not come through the kernel's log.
	 */
	void (*on_line)(const char *text, LabPhase phase, gboolean kernel, void *data);
	void *data;
} LabKlogOptions;

typedef struct LabKlog LabKlog;

LabKlog *lab_klog_new(const LabKlogOptions *options);
/* Takes the next bytes of the log, which may be split anywhere. */
void lab_klog_feed(LabKlog *klog, const void *data, gsize length);
/* What is known so far, lent until the next call. A report still being printed is not in it. */
const LabLog *lab_klog_peek(const LabKlog *klog);
/* Whether a report has begun and not yet ended; if so, sets *kind. */
gboolean lab_klog_pending(const LabKlog *klog, LabOutcome *kind);
/* Ends the report being printed, as when the log has gone quiet. Feeding may go on. */
void lab_klog_flush(LabKlog *klog);
/* Flushes and gives the result. Only freeing may follow. */
LabLog *lab_klog_finish(LabKlog *klog);
void lab_klog_free(LabKlog *klog);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LabKlog, lab_klog_free)

/*
 * All of the above for a file; "-" is standard input. A byte order mark is honoured. A compressed
 * file is refused, and so is UTF-16 without a mark.
 */
LabLog *lab_klog_read(const char *path, const LabKlogOptions *options, GError **error);

/* A vmlinux. Not to be shared between threads. */
typedef struct LabSymbols LabSymbols;

LabSymbols *lab_symbols_open(const char *vmlinux, GError **error);
/*
 * Fills in file, line and inlined. FALSE, leaving it alone, if they are unknown or ambiguous.
 * A return address that was printed as the start of the next function gets its true name.
 */
gboolean lab_symbols_locate(LabSymbols *symbols, LabFrame *frame);
/* The top of the source tree as the DWARF names it, with a final slash; NULL if unknown. Lent. */
const char *lab_symbols_root(LabSymbols *symbols);
/* The function that holds a link-time address, or NULL. */
char *lab_symbols_function_at(LabSymbols *symbols, guint64 address);
/* Adds the functions that are inlined in the one at that address. Gives its unit's file, or NULL.
 */
char *lab_symbols_inlined(LabSymbols *symbols, guint64 address, LabStrings *inlined);
void lab_symbols_free(LabSymbols *symbols);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LabSymbols, lab_symbols_free)

/* The frames of a log that can be located: an array of LabFrame, each with a key "printed". */
json_object *lab_symbols_resolve(LabSymbols *symbols, const LabLog *log);
/*
 * Puts what lab_symbols_resolve() gave (NULL for nothing) into the same log, with no need of the
 * vmlinux. The function and the title of a finding may change, so call it before looking at either.
 */
void lab_klog_apply(LabLog *log, json_object *resolved);
