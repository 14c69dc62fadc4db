/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Compares two trees, wherever they came from. */
#include "changes.h"

#include "lab/change.h"

#define FILE_LIMIT (256 * LAB_MIB)
#define HEADING "\ndiff --git a/a/"

static LabStrings *differing_paths(LabListing *before, LabListing *after)
{
	g_autoptr(LabListing) paths = lab_listing_new();
	GHashTableIter iter;
	void *path, *entry;

	for (g_hash_table_iter_init(&iter, before); g_hash_table_iter_next(&iter, &path, &entry);)
		if (g_strcmp0(g_hash_table_lookup(after, path), entry) != 0)
			lab_listing_set(paths, path, "");
	for (g_hash_table_iter_init(&iter, after); g_hash_table_iter_next(&iter, &path, &entry);)
		if (!g_hash_table_contains(before, path))
			lab_listing_set(paths, path, "");
	return lab_listing_paths(paths);
}

static char *numbered(const char *dir, const char *side, guint index)
{
	return g_strdup_printf("%s/%s/%u", dir, side, index);
}

/* Each file is named by its index, so git quotes no name. One that the tree lacks is empty. */
static gboolean extract(const LabEnv *env, LabTree *tree, const LabStrings *paths, const char *dir,
			const char *side, GError **error)
{
	g_autofree char *root = g_strdup_printf("%s/%s-tree", dir, side);
	g_autofree char *folder = g_build_filename(dir, side, NULL);
	g_autoptr(LabStrings) present = lab_strings_new();

	LAB_EACH (const char, path, paths)
		if (*((const char *)g_hash_table_lookup(tree->files, path) ?: "l") != 'l')
			lab_strings_add(present, path, NULL);
	if (!lab_dir_make(root, error) || !lab_dir_make(folder, error) ||
	    !lab_tree_extract(env, tree, present, root, FALSE, error))
		return FALSE;
	for (guint i = 0; i < paths->len; i++) {
		g_autofree char *from = lab_path_plain(root, paths->pdata[i], NULL);
		g_autofree char *to = numbered(dir, side, i);

		if (from ? rename(from, to) < 0 && !lab_fail_errno(error, "cannot write %s", to) :
			   !g_file_set_contents_full(to, "", 0, 0, 0644, error))
			return FALSE;
	}
	return TRUE;
}

/* Cuts git's output in place. The array has the diff of each file, or NULL if it is the same. */
static char **split_diffs(GString *output, guint count)
{
	char **diffs = g_new0(char *, count + 1);

	g_string_prepend_c(output, '\n');
	for (gsize i = 0; i < output->len; i++)
		if (!output->str[i])
			output->str[i] = ' ';
	for (char *at = output->str; (at = strstr(at, HEADING));) {
		*at = '\0';
		guint64 index = g_ascii_strtoull(at + strlen(HEADING), &at, 10);

		diffs[MIN(index, count)] = at;
	}
	return diffs;
}

static gboolean read_files(const LabEnv *env, const LabStrings *paths, const char *dir,
			   LabChangeReader *reader, GError **error)
{
	LabGit git = { env, LAB_GIT_NONE, .dir = dir };
	LabCommand diff = { .argv = LAB_ARGV("diff", "--no-index", "--no-renames", "--text", "-U0",
					     "a", "b") };
	g_autoptr(LabCommandResult) result = lab_git_run(&git, diff, error);

	if (!result || (result->status > 1 && !lab_git_fail(&git, result, error)))
		return FALSE;
	g_autofree char **diffs = split_diffs(result->out, paths->len);

	for (guint i = 0; i < paths->len; i++) {
		g_autofree char *old = numbered(dir, "a", i), *new = numbered(dir, "b", i);
		g_autofree char *before = lab_file_read(old, FILE_LIMIT, NULL, error);
		g_autofree char *after =
			before ? lab_file_read(new, FILE_LIMIT, NULL, error) : NULL;

		if (!after || !lab_env_check(env, error))
			return FALSE;
		lab_change_reader_add(reader, paths->pdata[i], before, after, diffs[i] ?: "");
	}
	return TRUE;
}

static gboolean offer_users(const LabEnv *env, LabTree *tree, const char *inputs, const char *dir,
			    LabChangeReader *reader, GError **error)
{
	g_autofree char *list = lab_file_read(inputs, FILE_LIMIT, NULL, error);
	g_autofree char *root = g_build_filename(dir, "users", NULL);
	g_autoptr(LabStrings) paths = lab_strings_new();

	for (char *rest = list, *path; (path = strsep(&rest, "\n"));)
		if ((g_str_has_suffix(path, ".c") || g_str_has_suffix(path, ".h")) &&
		    *((const char *)g_hash_table_lookup(tree->files, path) ?: "l") != 'l')
			lab_strings_add(paths, path, NULL);
	if (!list || !lab_dir_make(root, error) ||
	    !lab_tree_extract(env, tree, paths, root, FALSE, error))
		return FALSE;
	LAB_EACH (const char, path, paths) {
		g_autofree char *file = g_build_filename(root, path, NULL);
		g_autofree char *text = lab_file_read(file, FILE_LIMIT, NULL, error);

		if (!text)
			return FALSE;
		lab_change_reader_offer(reader, path, text);
	}
	return TRUE;
}

LabChanges *lab_tree_changes(const LabEnv *env, LabTree *before, LabTree *after,
			     LabChangesScope scope, GError **error)
{
	if (!lab_tree_files(before, error) || !lab_tree_files(after, error))
		return NULL;
	g_autoptr(LabStrings) touched = differing_paths(before->files, after->files);
	g_autoptr(LabStrings) paths = lab_strings_new();
	g_autofree char *dir = g_dir_make_tmp("labctl-changes-XXXXXX", error);

	if (!dir)
		return NULL;
	LAB_EACH (const char, path, touched)
		if (lab_path_matters(path) &&
		    (!scope.only || g_hash_table_contains(scope.only, path)))
			lab_strings_add(paths, path, NULL);
	LabChangeReader *reader = lab_change_reader_new();
	gboolean unread = scope.most && paths->len > scope.most;
	gboolean done = unread || (extract(env, before, paths, dir, "a", error) &&
				   extract(env, after, paths, dir, "b", error) &&
				   read_files(env, paths, dir, reader, error));

	if (done && scope.inputs && lab_change_reader_seeks_users(reader))
		done = offer_users(env, after, scope.inputs, dir, reader, error);
	g_autoptr(LabChanges) changes = lab_change_reader_finish(reader);

	lab_remove(dir, NULL);
	lab_strings_extend(changes->touched, touched);
	changes->unread = unread;
	changes->cosmetic &= !unread && !scope.only;
	return done ? g_steal_pointer(&changes) : NULL;
}
