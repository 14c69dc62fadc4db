/* SPDX-License-Identifier: GPL-2.0-or-later */
#pragma once

#include "outline.h"

/* A C file whose statements may use a changed macro or variable. */
typedef struct {
	LabFileChange *change;
	Outline *outline; /* of the patched text */
} File;

struct LabChangeReader {
	LabChanges *changes;
	GArray *files;	    /* File */
	LabStrings *sought; /* the changed macros of headers */
	GPtrArray
		*others; /* a LabFileChange with no lines for each file that was offered and kept */
	GHashTable *uses; /* at the end: from each name to where it is used */
};

/* change.c */
LabStatement *outline_statement(const char *path, const Outline *outline, int number);

/* uses.c: takes the file's outline. */
void change_reader_keep(LabChangeReader *reader, const File *file);
