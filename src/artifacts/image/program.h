/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The programs of a guest: the scenario's, and busybox. */
#pragma once

#include "tree.h"

typedef enum {
	LAB_ELF_NONE, /* a script, say */
	LAB_ELF_FOREIGN,
	LAB_ELF_STATIC,
	LAB_ELF_DYNAMIC,
} LabElfKind;

LabElfKind lab_elf_kind(const char *path, const LabArch *arch);

/* A static busybox for the guest. The names of its applets are added to `applets`. */
char *lab_busybox_find(const LabEnv *env, const LabArch *arch, LabStrings *applets, GError **error);

gboolean lab_image_add_agent(const LabEnv *env, const LabArch *arch, LabTree *tree, GError **error);
/* A folder in the cache, with initramfs.cpio and its id. */
char *lab_image_pack(const LabEnv *env, LabTree *tree, GError **error);
gboolean lab_image_add_libraries(const LabEnv *env, const LabArch *arch, LabTree *tree,
				 GError **error);

/* One entry of `programs:`, being built. */
typedef struct {
	const LabEnv *env;
	const LabArch *arch;
	const LabProgram *program;
	const char *title;    /* its name or its Makefile, for messages */
	const char *folder;   /* that relative paths in its flags start from */
	const char *sysroot;  /* or NULL */
	LabTree *sources;     /* the folder of its Makefile, or NULL */
	LabStrings *compiler; /* the command, with the flags that every call needs */
	const char *work;     /* a scratch folder */
	const char *out;      /* takes the executables */
	LabStrings *inputs;   /* takes the path of each other file that they were made from */
} LabJob;

/* A folder in the cache that holds the entry's executables, and nothing else. */
char *lab_program_build(const LabEnv *env, const LabScenario *scenario, const LabProgram *program,
			const char *sysroot, GError **error);

/* The two ways to do a job. */
gboolean lab_image_job_compile(const LabJob *job, GError **error);
gboolean lab_image_job_make(const LabJob *job, GError **error);

/* Runs a build tool and gives its output. A failure quotes the first diagnostic. */
char *lab_image_job_run(const LabJob *job, const char *cwd, const LabStrings *argv, GError **error);
/* Puts a file into `out`, without debug information, if the guest can run it. */
gboolean lab_image_job_install(const LabJob *job, const char *path, GError **error);
/* Adds the files that make rules, as compilers write them, name to `inputs`. */
void lab_image_job_add_inputs(const LabJob *job, const char *rules);

#define LAB_JOB_BIN "bin" /* in the job's scratch folder, and first on its tools' PATH */
#define LAB_PROGRAM_CFLAGS "-O2", "-g", "-pthread"
