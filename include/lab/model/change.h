/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a patched tree changes, line by line, and how to tell that such a line ran. */
#pragma once

#include "lab/base.h"

/*
 * A statement of a patched file. An optimising compiler gives some statements no instruction of
 * their own. Such a one ran if any line from `from` to `to` did, as none of them can without it.
 */
typedef struct {
	char *path;
	char *function;
	gint64 line;
	gint64 from;
	gint64 to;
	gint64 first; /* the lines of the whole function */
	gint64 last;
} LabStatement;
LAB_RECORD(LabStatement, lab_statement)

typedef enum {
	LAB_CODE_INERT,	    /* context, a comment, a declaration: it makes no code */
	LAB_CODE_STATEMENT, /* in a function; or the line that stands where some were deleted */
	LAB_CODE_MACRO,	    /* or a constant of an enum; it makes code only where it is used */
	LAB_CODE_DATA,	    /* the initial value of a variable */
	LAB_CODE_OPAQUE,    /* assembler or Rust, which has no line table */
} LabCodeKind;
extern const char *const lab_code_kind_names[];

typedef struct {
	char *sign;    /* "+", "-" or " " */
	gint64 number; /* in the patched file; 0 for a deleted line */
	char *text;
	LabCodeKind kind;
	GPtrArray *statements; /* LabStatement: itself, or those that use it */
	/* It is compiled if any of these holds, or if there is none: "SMP !PREEMPT_RT". */
	LabStrings *needs;
} LabDiffLine;
LAB_RECORD(LabDiffLine, lab_diff_line)

typedef struct {
	char *path;
	GPtrArray *lines; /* LabDiffLine: its hunks, with their context */
} LabFileChange;
LAB_RECORD(LabFileChange, lab_file_change)

typedef struct {
	LabStrings *touched; /* every path that differs */
	GPtrArray *files;    /* LabFileChange, for those of them that matter to a kernel */
	gboolean unread;     /* there were too many, so `files` is empty */
	/* No source file differs in more than comments and layout, and nothing else matters. */
	gboolean cosmetic;
} LabChanges;
LAB_RECORD(LabChanges, lab_changes)

#define LAB_COVERED_FILES 2000 /* the most whose lines a run follows */

/* A test that was considered for a change. */
typedef struct {
	char *test;	 /* an entry of `tests:` */
	char *why;	 /* in words, such as "runs unix_stream_connect" */
	double seconds;	 /* that both sides are expected to take together */
	gboolean chosen; /* it fits into the time */
} LabChoice;
LAB_RECORD(LabChoice, lab_choice)

/* Whether a configuration, as lab_kconfig_read() gives it, meets the line's needs. */
gboolean lab_diff_line_is_enabled(const LabDiffLine *line, GHashTable *config);
