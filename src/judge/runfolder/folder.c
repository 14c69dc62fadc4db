/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Making, finding and opening run folders. */
#include "folder.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>

#define PLAN "plan.json"

static LabRunFolder *evidence_new(const char *dir, LabPlan *plan)
{
	LabRunFolder *folder = g_new0(LabRunFolder, 1);

	folder->dir = g_canonicalize_filename(dir, NULL);
	folder->plan = plan;
	folder->claim = -1;
	return folder;
}

void lab_runfolder_free(LabRunFolder *folder)
{
	lab_fd_close(folder->claim);
	g_free(folder->dir);
	lab_plan_free(folder->plan);
	g_free(folder);
}

/* Creating the journal settles which of two runs gets a folder that both were pointed at. */
static gboolean begin_folder(const char *dir, GError **error)
{
	g_autofree char *journal = g_build_filename(dir, LAB_FILE_JOURNAL, NULL);
	g_autoptr(LabStrings) present = lab_dir_make(dir, error) ? lab_dir_list(dir, error) : NULL;

	if (!present)
		return FALSE;
	if (!present->len) {
		g_auto(LabFd) fd = open(journal, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);

		if (fd >= 0)
			return TRUE;
		if (errno != EEXIST)
			return lab_fail_errno(error, "cannot write %s", journal);
	}
	return lab_fail(error, LAB_ERROR_INPUT,
			"%s is not empty, and a run overwrites nothing; name a new folder", dir);
}

gboolean lab_runfolder_claim(LabRunFolder *folder, GError **error)
{
	g_autofree char *path = lab_runfolder_path(folder, NULL, LAB_FILE_JOURNAL);

	folder->claim = open(path, O_RDWR | O_CLOEXEC);
	if (folder->claim >= 0 && flock(folder->claim, LOCK_EX | LOCK_NB) == 0)
		return TRUE;
	if (errno != EWOULDBLOCK)
		return lab_fail_errno(error, "cannot lock %s", path);
	return lab_fail(error, LAB_ERROR_INPUT,
			"another labctl is at work on %s; wait for it, or stop it", folder->dir);
}

gboolean lab_runfolder_discard(LabRunFolder *folder, GError **error)
{
	g_autoptr(LabStrings) names = lab_strings_new();

	LAB_EACH (const LabGroup, group, folder->plan->groups) {
		g_autofree char *trials = lab_runfolder_path(folder, group->id, "trials");

		if (g_file_test(trials, G_FILE_TEST_EXISTS))
			return lab_fail(error, LAB_ERROR_FAILED,
					"%s is damaged: it has trials, and lacks kernels",
					folder->dir);
		lab_strings_add(names, group->id, NULL);
	}
	/* In this order, so that whatever a crash leaves can be discarded again. */
	lab_strings_add(names, "report.json", "report.html", PLAN, LAB_FILE_JOURNAL, NULL);
	LAB_EACH (const char, name, names) {
		g_autofree char *path = lab_runfolder_path(folder, NULL, name);

		if (!lab_remove(path, error))
			return FALSE;
	}
	return TRUE;
}

void lab_runfolder_clear_stillborn(const char *dir)
{
	g_autoptr(LabStrings) names = lab_dir_list(dir, NULL);
	g_autofree char *journal = g_build_filename(dir, LAB_FILE_JOURNAL, NULL);
	g_auto(LabFd) fd = open(journal, O_RDWR | O_CLOEXEC);

	if (!names || fd < 0 || flock(fd, LOCK_EX | LOCK_NB) < 0)
		return;
	/* The plan's temporary file has its name, and more. */
	LAB_EACH (const char, name, names)
		if (!g_str_equal(name, LAB_FILE_JOURNAL) &&
		    (!strstr(name, PLAN) || g_str_equal(name, PLAN)))
			return;
	while (names->len) {
		g_autofree char *name = g_ptr_array_steal_index(names, names->len - 1);
		g_autofree char *path = g_build_filename(dir, name, NULL);

		lab_remove(path, NULL);
	}
}

LabRunFolder *lab_runfolder_create(const char *dir, const LabPlan *plan, GError **error)
{
	g_autoptr(LabRunFolder) folder = evidence_new(dir, lab_plan_copy(plan));

	if (!begin_folder(folder->dir, error) || !lab_runfolder_claim(folder, error) ||
	    !lab_runfolder_write_plan(folder, plan, error) ||
	    !lab_journal_add(folder, "run-start", plan->id, NULL, error))
		return NULL;
	return g_steal_pointer(&folder);
}

static gboolean case_is_whole(const LabCase *spec)
{
	return spec->name && spec->label && spec->run && spec->expect && spec->machine &&
	       spec->profile && spec->requires;
}

static gboolean group_is_whole(const LabGroup *group)
{
	const LabScenario *scenario = group->scenario;

	if (!group->id || strchr(group->id, '/') || group->id[0] == '.' || !group->accel ||
	    !scenario || !scenario->name || !lab_arch_find(scenario->arch) ||
	    scenario->sides->len < 2 || !scenario->cases->len)
		return FALSE;
	LAB_EACH (const LabSide, side, scenario->sides)
		if (!side->name || !side->source)
			return FALSE;
	LAB_EACH (const LabCase, spec, scenario->cases)
		if (!case_is_whole(spec))
			return FALSE;
	return TRUE;
}

static LabPlan *read_plan(const char *path, GError **error)
{
	g_autoptr(json_object) json = lab_json_read(path, error);

	if (!json)
		return NULL;
	if (lab_json_get_int(json, "format") != LAB_RUN_FORMAT) {
		lab_fail(error, LAB_ERROR_INPUT,
			 "%s is of format %d and this labctl reads format %d; use a newer labctl",
			 path, (int)lab_json_get_int(json, "format"), LAB_RUN_FORMAT);
		return NULL;
	}
	g_autoptr(LabPlan) plan = lab_record_from_json(&lab_plan_type, json, error);

	if (!plan) {
		g_prefix_error(error, "%s is damaged: ", path);
		return NULL;
	}
	LAB_EACH (const LabGroup, group, plan->groups) {
		if (!group_is_whole(group)) {
			lab_fail(error, LAB_ERROR_INPUT, "%s is damaged: a group is incomplete",
				 path);
			return NULL;
		}
	}
	return g_steal_pointer(&plan);
}

static gboolean is_run(const char *dir)
{
	g_autofree char *path = g_build_filename(dir, PLAN, NULL);

	return g_file_test(path, G_FILE_TEST_IS_REGULAR);
}

LabRunFolder *lab_runfolder_open(const char *dir, GError **error)
{
	g_autofree char *path = g_build_filename(dir, PLAN, NULL);

	if (!is_run(dir)) {
		lab_fail(error, LAB_ERROR_INPUT, "%s is not a run folder: it has no " PLAN, dir);
		return NULL;
	}
	LabPlan *plan = read_plan(path, error);

	if (!plan && error)
		(*error)->code = LAB_ERROR_INPUT;
	return plan ? evidence_new(dir, plan) : NULL;
}

char *lab_runfolder_find(const LabEnv *env, const char *name, GError **error)
{
	g_autofree char *kept = g_build_filename(env->state_dir, "runs", name, NULL);

	if (is_run(name))
		return g_canonicalize_filename(name, NULL);
	/* "last" is a link there, like any id. */
	if (is_run(kept)) {
		g_autofree char *target = g_file_read_link(kept, NULL);

		return g_strdup(target && g_path_is_absolute(target) ? target : kept);
	}
	lab_fail(error, LAB_ERROR_INPUT,
		 "there is no run \"%s\"; give a run's folder, a name in %s/runs, or \"last\"",
		 name, env->state_dir);
	return NULL;
}

const char *lab_runfolder_dir(const LabRunFolder *folder)
{
	return folder->dir;
}

const LabPlan *lab_runfolder_plan(const LabRunFolder *folder)
{
	return folder->plan;
}

char *lab_runfolder_path(const LabRunFolder *folder, const char *inside, const char *name)
{
	return g_build_filename(folder->dir, inside ?: "", name, NULL);
}

GStrv lab_runfolder_lines(const char *path, GError **error)
{
	g_autofree char *text = lab_file_read(path, 64 * LAB_MIB, NULL, error);

	return text ? g_strsplit_set(text, "\n", -1) : NULL;
}

gboolean lab_runfolder_add_case(LabRunFolder *folder, LabGroup *group, const LabCase *spec,
				GError **error)
{
	g_ptr_array_add(group->scenario->cases, lab_case_copy(spec));
	LAB_EACH (LabGroup, own, folder->plan->groups)
		if (own != group && g_str_equal(own->id, group->id))
			g_ptr_array_add(own->scenario->cases, lab_case_copy(spec));
	return lab_runfolder_write_plan(folder, folder->plan, error);
}

gboolean lab_runfolder_write_plan(const LabRunFolder *folder, const LabPlan *plan, GError **error)
{
	g_autofree char *path = lab_runfolder_path(folder, NULL, PLAN);

	return lab_record_write(&lab_plan_type, plan, path, error);
}

void lab_runfolder_set_group(LabRunFolder *folder, const LabGroup *group)
{
	lab_plan_set_group(folder->plan, group);
}

void lab_plan_set_group(LabPlan *plan, const LabGroup *group)
{
	for (guint i = 0; i < plan->groups->len; i++) {
		if (!g_str_equal(((LabGroup *)plan->groups->pdata[i])->id, group->id))
			continue;
		lab_group_free(plan->groups->pdata[i]);
		plan->groups->pdata[i] = lab_group_copy(group);
	}
}
