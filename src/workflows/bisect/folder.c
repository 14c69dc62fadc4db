/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 *   state.json        the key, and the runs that reached their end
 *   history.git/      the private repository
 *   runs/NN-PURPOSE-COMMIT/
 *
 * What a run showed is not stored, but read from its folder each time.
 */
#include "bisector.h"

#define STATE "state.json"
#define LOCK "lock"
#define RUNS "runs"

typedef struct {
	LabBisectPurpose purpose;
	char *commit;
	char *baseline;
	char *name; /* in RUNS */
} Run;
LAB_RECORD(Run, folder_run)
LAB_RECORD_DEFINE(Run, folder_run, LAB_FIELD_OF(Run, purpose, lab_bisect_purpose_names),
		  LAB_FIELD(Run, commit), LAB_FIELD(Run, baseline), LAB_FIELD(Run, name));

typedef struct {
	gint64 format;
	char *key;
	GPtrArray *runs; /* Run */
} State;
LAB_RECORD(State, folder_state)
LAB_RECORD_DEFINE(State, folder_state, LAB_FIELD(State, format), LAB_FIELD(State, key),
		  LAB_FIELD_OF(State, runs, &folder_run_type));

struct Folder {
	char *state_path;
	char *runs_dir;
	int lock;
	State *state;
	GPtrArray *unused; /* lent from the state: runs of earlier invocations, not yet recalled */
};

void folder_free(Folder *folder)
{
	g_free(folder->state_path);
	g_free(folder->runs_dir);
	g_ptr_array_unref(folder->unused);
	g_clear_pointer(&folder->state, folder_state_free);
	if (folder->lock >= 0)
		lab_fd_close(folder->lock);
	g_free(folder);
}

static gboolean check_ours(const char *dir, GError **error)
{
	if (!g_file_test(dir, G_FILE_TEST_EXISTS))
		return TRUE;
	g_autoptr(LabStrings) names = lab_dir_list(dir, NULL);

	if (names && (!names->len || (lab_strings_contain(names, LOCK) &&
				      (names->len == 1 || lab_strings_contain(names, STATE)))))
		return TRUE;
	return lab_fail(error, LAB_ERROR_INPUT,
			"%s is neither empty nor a bisection's folder; name a new one", dir);
}

static gboolean load(Folder *folder, const char *key, GError **error)
{
	const char *problem = NULL;

	folder->state = lab_record_read(&folder_state_type, folder->state_path, NULL);
	if (!folder->state)
		problem = "is damaged";
	else if (folder->state->format != LAB_BISECT_FORMAT)
		problem = "has a format that this labctl does not know";
	else if (key && g_strcmp0(folder->state->key, key) != 0)
		problem = "is of a bisection with other commits, options or files";
	if (problem)
		return lab_fail(error, LAB_ERROR_INPUT,
				"%s %s; pass --restart to discard it, or name another folder",
				folder->state_path, problem);
	LAB_EACH (Run, run, folder->state->runs)
		g_ptr_array_add(folder->unused, run);
	return TRUE;
}

static gboolean begin(Folder *folder, const char *key, GError **error)
{
	folder->state = folder_state_new();
	folder->state->format = LAB_BISECT_FORMAT;
	folder->state->key = g_strdup(key);
	return lab_record_write(&folder_state_type, folder->state, folder->state_path, error) &&
	       lab_remove(folder->runs_dir, error);
}

Folder *folder_open(const LabEnv *env, const char *dir, const char *key, gboolean trusted,
		    gboolean restart, GError **error)
{
	if (!check_ours(dir, error) || !lab_dir_make(dir, error))
		return NULL;
	g_autoptr(Folder) folder = g_new0(Folder, 1);
	g_autofree char *lock = g_build_filename(dir, LOCK, NULL);

	folder->state_path = g_build_filename(dir, STATE, NULL);
	folder->runs_dir = g_build_filename(dir, RUNS, NULL);
	folder->unused = g_ptr_array_new();
	folder->lock = lab_lock(env, lock, "the same bisection", error);
	if (folder->lock < 0)
		return NULL;
	gboolean fresh = restart || !g_file_test(folder->state_path, G_FILE_TEST_EXISTS);

	gboolean opened =
		fresh ? begin(folder, key, error) : load(folder, trusted ? NULL : key, error);

	return opened ? g_steal_pointer(&folder) : NULL;
}

char *folder_recall(Folder *folder, const LabBisectStep *step)
{
	LAB_EACH (Run, run, folder->unused) {
		if (!run->name || run->purpose != step->purpose ||
		    g_strcmp0(run->commit, step->commit) != 0 ||
		    g_strcmp0(run->baseline, step->baseline) != 0)
			continue;
		g_autofree char *dir = g_build_filename(folder->runs_dir, run->name, NULL);

		if (!g_file_test(dir, G_FILE_TEST_IS_DIR))
			continue;
		g_ptr_array_remove(folder->unused, run);
		return g_steal_pointer(&dir);
	}
	return NULL;
}

char *folder_first_run(const char *dir, const char *bad)
{
	return g_strdup_printf("%s/" RUNS "/01-%s-%.12s", dir,
			       lab_bisect_purpose_names[LAB_BISECT_ENDS], bad);
}

static char *next_name(const Folder *folder, const LabBisectStep *step)
{
	return g_strdup_printf("%02u-%s-%.12s", folder->state->runs->len + 1,
			       lab_bisect_purpose_names[step->purpose], step->commit);
}

/* Whether this step's run is there to be finished. One in which the lab failed is done anew. */
static gboolean was_interrupted(const char *dir, const LabBisectStep *step)
{
	g_autoptr(LabRunFolder) folder = lab_runfolder_open(dir, NULL);
	g_autoptr(LabJournal) journal = folder ? lab_runfolder_journal(folder, NULL) : NULL;

	if (!journal || journal->finished || journal->failures->len)
		return FALSE;
	LAB_EACH (const LabGroup, group, lab_runfolder_plan(folder)->groups) {
		const LabSide *first = group->scenario->sides->pdata[0];

		if (g_strcmp0(first->source->ref, step->baseline ?: step->commit) != 0)
			return FALSE;
	}
	return TRUE;
}

char *folder_place(const Folder *folder, const LabBisectStep *step, GError **error)
{
	g_autofree char *name = next_name(folder, step);
	g_autofree char *dir = g_build_filename(folder->runs_dir, name, NULL);

	return was_interrupted(dir, step) || lab_remove(dir, error) ? g_steal_pointer(&dir) : NULL;
}

gboolean folder_remember(Folder *folder, const LabBisectStep *step, GError **error)
{
	Run *run = folder_run_new();

	run->purpose = step->purpose;
	run->commit = g_strdup(step->commit);
	run->baseline = g_strdup(step->baseline);
	run->name = next_name(folder, step);
	g_ptr_array_add(folder->state->runs, run);
	return lab_record_write(&folder_state_type, folder->state, folder->state_path, error);
}
