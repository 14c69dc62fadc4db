/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A private cache, a copy of the miniature kernel in tree/, and a request to build it. */
#pragma once

#include "lab/kernel.h"

#define HEADER "include/uapi/linux/value.h"

typedef struct {
	char *dir;
	char *tree;
	LabEnv *env;
	LabSide *side;
	LabProfile *profile;
	LabKconfig *config;
	LabStrings *needed;
	LabStrings *modules;
	GPtrArray *instrument;
	LabKernelRequest request;
	LabStrings *texts;
	GPtrArray *builds;
} Fixture;

typedef void (*FixtureTest)(Fixture *f, const void *data);
void fixture_add(const char *name, const void *data, FixtureTest test);

/* What these give lives as long as the fixture. Relative paths start at its folder. */
const char *path_of(Fixture *f, const char *name);
const char *write_file(Fixture *f, const char *name, const char *text);
const char *read_file(Fixture *f, const char *name);
/* Runs a script in the tree, with `git` ready to commit, and gives its output. */
const char *shell(Fixture *f, const char *script);

/* A patch file that changes VALUE in HEADER. */
const char *value_patch(Fixture *f, const char *name, int from, int to);
void set_value(Fixture *f, int value);
void set_source(Fixture *f, LabSourceKind kind, const char *location, const char *ref);
void commit_tree(Fixture *f);

const LabBuild *build(Fixture *f);
/* What the program that stands for the kernel prints. */
const char *boot(Fixture *f, const LabBuild *made);
gboolean compiled(Fixture *f, const LabBuild *made, const char *object);
/* The build must fail in this way, with `words` in the message. */
void refuse(Fixture *f, LabErrorCode code, const char *words);

#define assert_holds(text, words)                                            \
	do {                                                                 \
		const char *text_ = (text);                                  \
		if (!text_ || !strstr(text_, words))                         \
			g_error("no \"%s\" in: %s", words, text_ ?: "NULL"); \
	} while (0)
