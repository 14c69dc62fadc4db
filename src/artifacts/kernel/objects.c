/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A workspace keeps a few object folders, one for each configuration in use. objects/N holds:
 *
 *   out/        Kbuild's output
 *   state.json  the toolchain, the requests served, and the warnings of each target
 *   building    there while make runs; whatever is as new as it may be half-written
 */
#include "build.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define SLOTS 6
#define REQUESTS_KEPT 64
/* With more options changed than this, copying a neighbour's objects saves nothing. */
#define NEAR 1000
#define ALIKE 200 /* with fewer, most objects of one folder serve the other too */
#define CONFIG_LIMIT (16 * LAB_MIB)

typedef struct {
	int same;    /* the slot that has this configuration or has served this request, or -1 */
	int nearest; /* or -1 */
	int spare;   /* the one that is least of a loss */
} Choice;

static char *slot_path(const char *workspace, int slot, const char *name)
{
	return g_strdup_printf("%s/objects/%d%s", workspace, slot, name);
}

static guint distance(GHashTable *wanted, GHashTable *held)
{
	guint common = 0;
	GHashTableIter iter;
	void *name, *value;

	if (!wanted || !held)
		return G_MAXUINT;
	for (g_hash_table_iter_init(&iter, held); g_hash_table_iter_next(&iter, &name, &value);)
		common += !g_strcmp0(g_hash_table_lookup(wanted, name), value);
	return g_hash_table_size(wanted) + g_hash_table_size(held) - 2 * common;
}

static gboolean has_served(json_object *state, const char *request)
{
	LAB_JSON_EACH (served, lab_json_get(state, "requests"))
		if (!g_strcmp0(json_object_get_string(served), request))
			return TRUE;
	return FALSE;
}

gboolean lab_objects_exist(const char *dir, const char *request, gboolean *building)
{
	for (int slot = 0; slot < SLOTS; slot++) {
		g_autofree char *file = slot_path(dir, slot, "/state.json");
		g_autofree char *mark = slot_path(dir, slot, "/building");
		g_autoptr(json_object) state = lab_json_read(file, NULL);

		*building = g_file_test(mark, G_FILE_TEST_EXISTS);
		if (has_served(state, request))
			return TRUE;
	}
	return FALSE;
}

/* An empty slot, or else the oldest that is like another, or else the oldest. */
static int find_spare(GHashTable *const *configs, const gint64 *used)
{
	int spare = 0, best_rank = G_MAXINT;

	for (int slot = 0; slot < SLOTS; slot++) {
		int rank = used[slot] ? 2 : 0;

		for (int other = 0; rank == 2 && other < SLOTS; other++)
			rank -= other != slot && distance(configs[slot], configs[other]) < ALIKE;
		if (rank < best_rank || (rank == best_rank && used[slot] < used[spare])) {
			best_rank = rank;
			spare = slot;
		}
	}
	return spare;
}

static Choice choose(const char *workspace, const char *toolchain, GHashTable *config,
		     const char *request)
{
	Choice choice = { -1, -1, 0 };
	GHashTable *configs[SLOTS]; /* NULL where the toolchain is another */
	gint64 used[SLOTS];
	guint least = NEAR;

	for (int slot = 0; slot < SLOTS; slot++) {
		g_autofree char *state_file = slot_path(workspace, slot, "/state.json");
		g_autofree char *config_file = slot_path(workspace, slot, "/out/.config");
		g_autoptr(json_object) state = lab_json_read(state_file, NULL);
		gboolean fits = !g_strcmp0(lab_json_get_text(state, "toolchain"), toolchain);

		configs[slot] = fits ? lab_kconfig_read(config_file, NULL) : NULL;
		used[slot] = lab_json_get_int(state, "used");
		guint apart = distance(config, configs[slot]);

		if (!apart || (fits && choice.same < 0 && has_served(state, request)))
			choice.same = slot;
		if (apart < least) {
			least = apart;
			choice.nearest = slot;
		}
	}
	choice.spare = find_spare(configs, used);
	for (int slot = 0; slot < SLOTS; slot++)
		g_clear_pointer(&configs[slot], g_hash_table_unref);
	return choice;
}

/* Kconfig renames its files into place, and its empty marks alone tell make what has changed. */
static gboolean survives_a_kill(const char *path)
{
	return g_str_has_prefix(path, "include/config/") ||
	       g_str_equal(path, "include/generated/autoconf.h") ||
	       g_str_equal(path, "include/generated/rustc_cfg");
}

/* Removes what an interrupted build wrote, or else what has been written since the last build. */
static gboolean recover(const char *dir, GError **error)
{
	g_autofree char *out = g_build_filename(dir, "out", NULL);
	g_autofree char *mark = g_build_filename(dir, "building", NULL);
	g_autofree char *state = g_build_filename(dir, "state.json", NULL);
	struct stat since, status;
	gboolean killed = lstat(mark, &since) == 0;

	if (!killed && lstat(state, &since) < 0)
		return lab_remove(out, error) && lab_dir_make(out, error);
	g_autoptr(LabStrings) paths = lab_dir_make(out, error) ? lab_path_walk(out, error) : NULL;

	if (!paths)
		return FALSE;
	LAB_EACH (const char, path, paths) {
		g_autofree char *file = g_build_filename(out, path, NULL);

		if ((killed && survives_a_kill(path)) || lstat(file, &status) < 0)
			continue;
		gint64 later = lab_nanoseconds(status.st_mtim) - lab_nanoseconds(since.st_mtim);

		if ((later > 0 || (killed && !later)) && !lab_remove(file, error))
			return FALSE;
	}
	return TRUE;
}

/* Starts `dir` anew, as a copy of `model` if there is one. It appears whole or not at all. */
static gboolean renew(const LabWorkspace *workspace, const char *dir, const char *model,
		      GError **error)
{
	g_autofree char *scratch = lab_workspace_scratch(workspace, error);
	g_autofree char *old = g_build_filename(workspace->dir, "scratch", "old", NULL);
	g_autofree char *copy = g_build_filename(workspace->dir, "scratch", "new", NULL);
	g_autofree char *parent = g_path_get_dirname(dir);
	LabCommand cp = { .argv = LAB_ARGV("cp", "-a", "--reflink=auto", model, copy) };

	if (!scratch || !lab_dir_make(parent, error) ||
	    !(model ? lab_command_check(workspace->job->env, &cp, error) :
		      lab_dir_make(copy, error)))
		return FALSE;
	if (model && !workspace->donor && !lab_path_flush(copy, error))
		return FALSE;
	rename(dir, old);
	return rename(copy, dir) == 0 || lab_fail_errno(error, "cannot rename %s", copy);
}

static char *claim_slot(const LabWorkspace *workspace, const char *config_file, const char *request,
			GError **error)
{
	g_autoptr(GHashTable) config = lab_kconfig_read(config_file, error);
	const char *owner = workspace->donor ?: workspace->dir;

	if (!config)
		return NULL;
	Choice choice = choose(owner, workspace->job->toolchain->id, config, request);
	int best = choice.same >= 0 ? choice.same : choice.nearest;

	if (!workspace->donor && (choice.same >= 0 || best == choice.spare))
		return slot_path(owner, best, "");
	g_autofree char *dir = slot_path(workspace->dir, choice.spare, "");
	g_autofree char *model = best >= 0 ? slot_path(owner, best, "") : NULL;

	return renew(workspace, dir, model, error) ? g_steal_pointer(&dir) : NULL;
}

/* make would link the object of a source file that is gone, where a clean build fails. */
static void remove_orphans(const LabWorkspace *workspace, const char *out)
{
	GHashTableIter iter;
	void *path, *event;

	g_hash_table_iter_init(&iter, workspace->history);
	while (g_hash_table_iter_next(&iter, &path, &event)) {
		if (!g_str_equal(event, LAB_HISTORY_REMOVED) ||
		    g_hash_table_contains(workspace->job->tree->files, path))
			continue;
		g_autofree char *object = lab_path_beneath(out, path, FALSE, NULL);

		if (!object)
			continue;
		object[strlen(object) - 1] = 'o';
		const char *name = strrchr(object, '/') + 1;
		g_autofree char *command =
			g_strdup_printf("%.*s.%s.cmd", (int)(name - object), object, name);

		unlink(object);
		unlink(command);
	}
}

/* An unchanged .config keeps its time, which spares a run of Kconfig. */
static gboolean place_config(const char *out, const char *config, GError **error)
{
	g_autofree char *file = g_build_filename(out, ".config", NULL);
	g_autofree char *held = lab_file_read(file, CONFIG_LIMIT, NULL, NULL);
	g_autofree char *wanted = lab_file_read(config, CONFIG_LIMIT, NULL, error);

	return wanted && (!g_strcmp0(held, wanted) || lab_file_write(file, wanted, -1, error));
}

static json_object *member(json_object *state, const char *key, json_object *(*make)(void))
{
	if (!lab_json_get(state, key))
		lab_json_set(state, key, make());
	return lab_json_get(state, key);
}

static gboolean save_state(const LabObjects *objects, GError **error)
{
	g_autofree char *file = g_build_filename(objects->dir, "state.json", NULL);

	lab_json_set_int(objects->state, "used", g_get_real_time());
	return lab_json_write(file, objects->state, error);
}

LabObjects *lab_objects_begin(const LabWorkspace *workspace, const char *config,
			      const char *request, GError **error)
{
	g_autoptr(LabObjects) objects = g_new0(LabObjects, 1);

	objects->dir = claim_slot(workspace, config, request, error);
	if (!objects->dir)
		return NULL;
	g_autofree char *state_file = g_build_filename(objects->dir, "state.json", NULL);
	g_autofree char *mark = g_build_filename(objects->dir, "building", NULL);

	objects->objects = g_build_filename(objects->dir, "out", NULL);
	objects->state = lab_json_read(state_file, NULL) ?: json_object_new_object();
	objects->warnings = member(objects->state, "warnings", json_object_new_object);
	json_object *requests = member(objects->state, "requests", json_object_new_array);

	/* The copy of a neighbour must not be taken for it. */
	if (g_strcmp0(lab_json_get_text(objects->state, "dir"), objects->dir) != 0)
		json_object_array_del_idx(requests, 0, lab_json_length(requests));
	if (!has_served(objects->state, request))
		json_object_array_add(requests, lab_json_text(request));
	if (lab_json_length(requests) > REQUESTS_KEPT)
		json_object_array_del_idx(requests, 0, 1);
	lab_json_set_text(objects->state, "dir", objects->dir);
	lab_json_set_text(objects->state, "toolchain", workspace->job->toolchain->id);
	if (!recover(objects->dir, error))
		return NULL;
	remove_orphans(workspace, objects->objects);
	if (!place_config(objects->objects, config, error) || !save_state(objects, error) ||
	    !lab_file_write(mark, "", 0, error))
		return NULL;
	return g_steal_pointer(&objects);
}

gboolean lab_objects_commit(const LabWorkspace *workspace, LabObjects *objects, GError **error)
{
	g_autofree char *mark = g_build_filename(objects->dir, "building", NULL);
	g_autofree char *used = g_build_filename(workspace->dir, "used", NULL);

	return workspace->donor ||
	       (lab_file_write(used, "", 0, error) && lab_path_flush(objects->dir, error) &&
		save_state(objects, error) && lab_remove(mark, error));
}

void lab_objects_free(LabObjects *objects)
{
	g_free(objects->dir);
	g_free(objects->objects);
	json_object_put(objects->state);
	g_free(objects);
}
