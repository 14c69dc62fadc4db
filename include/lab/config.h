/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * config: every file that a user writes, read strictly into the model. A failure is
 * LAB_ERROR_INPUT, and its message holds every problem found, one to a line, each as
 * "file:line:column: what is wrong; the cure".
 */
#pragma once

#include "lab/model.h"

/* ---- Settings ---- */

typedef enum {
	LAB_SETTING_PATH,
	LAB_SETTING_FOLDER, /* one that exists */
	LAB_SETTING_CHOICE,
	LAB_SETTING_TEXT,
	LAB_SETTING_URL, /* the last that is kept as text */
	LAB_SETTING_COUNT,
	LAB_SETTING_DAYS,
	LAB_SETTING_SIZE,
	LAB_SETTING_DISK_SIZE,
	LAB_SETTING_BOOL,
} LabSettingKind;

/* One key of lab.conf. A table of them ends with a NULL key. */
struct LabSetting {
	const char *section;
	const char *key;
	const char *variable;
	LabSettingKind kind;
	gsize offset;	   /* of its value in LabEnv, or in LabServices */
	const void *valid; /* the choices, or a pattern */
	const char *what;  /* a valid value is, for the message */
};

#define LAB_URL_PATTERN "https?://[^/\\s]+(/\\S*)?"
#define LAB_URL_CURE "a URL; start it with https://"

/* The first lab.conf of the current folder, the user's and the system's, or NULL. */
char *lab_config_find_settings(void);
/* Applies lab.conf (`path`, or else the first found), then LABCTL_* variables, to `env`. */
gboolean lab_config_load_settings(LabEnv *env, const char *path, GError **error);
/* Applies one setting that came from a flag; `key` is as in lab.conf, such as "host.jobs". */
gboolean lab_config_set(LabEnv *env, const char *key, const char *value, GError **error);
/* Every setting of `env`, as a document from which another process gets the same ones. */
json_object *lab_config_save_settings(const LabEnv *env);
void lab_config_restore_settings(LabEnv *env, json_object *saved);

/* ---- Scenarios ---- */

/* What the command line changes in a scenario. Zeroed, it changes nothing; lists may be NULL. */
typedef struct {
	const LabStrings *arches;  /* in place of the scenario's */
	const char *baseline;	   /* a KERNEL that replaces that side whole */
	const LabStrings *patched; /* likewise, one side each */
	const LabStrings *cases;   /* names or labels to keep; one that matches none is an error */
	const LabStrings *params;  /* name=value, or name=v1,v2 for a sweep */
	const char *profile;
	const char *compiler;
	gint64 trials;
	gint64 budget;
	gboolean aa;	    /* the only patched side is the baseline again; claims are dropped */
	const char *clock;  /* for every measured case, in place of its own */
	gboolean callgraph; /* for every measured case */
} LabOverrides;

/* A scenario's file, given its path, its folder, or the name of a shipped one. */
char *lab_config_find_scenario(const LabEnv *env, const char *name, GError **error);
/* The files of all shipped scenarios, sorted. */
LabStrings *lab_config_shipped_scenarios(const LabEnv *env, GError **error);
/*
 * One LabScenario for each of its architectures. Starts no process and touches no network.
 * `overrides` may be NULL.
 */
GPtrArray *lab_config_load_scenario(const LabEnv *env, const char *path,
				    const LabOverrides *overrides, GError **error);
/* The same from text, as if it were the file `path`. JSON is valid here too. */
GPtrArray *lab_config_parse_scenario(const LabEnv *env, const char *path, const char *text,
				     const LabOverrides *overrides, GError **error);

/* Whether `tests:` would take this as the name of the kernel's own tests. */
gboolean lab_config_is_test(const char *entry);

/* ---- The lab's data ---- */

/*
 * Any KERNEL, with relative paths taken from `base_dir`, or for NULL from the current folder. One
 * that depends on the architecture is the host's.
 */
LabSource *lab_config_source(const LabEnv *env, const char *spec, const char *base_dir,
			     GError **error);
/* A profile in kernels/ by name, or a file by path. */
LabProfile *lab_config_profile(const LabEnv *env, const char *name, const char *base_dir,
			       const LabArch *arch, GError **error);

typedef struct {
	char *name;
	char *description;
	LabStrings *scenarios; /* files */
	LabStrings *always;    /* those of them that run whatever a series touches */
	/* If set, `check` picks tests too, and runs them and the unmeasured `always` on this
	 * profile. */
	char *test_profile;
} LabSuite;
LAB_RECORD(LabSuite, lab_suite)

/* A suite in lab/suites/ by name, or a file by path. */
LabSuite *lab_config_suite(const LabEnv *env, const char *name, GError **error);
