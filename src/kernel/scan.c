/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From a folder to its listing. */
#include "tree.h"

#include <errno.h>
#include <sys/stat.h>

#define FILE_LIMIT LAB_GIB

static GBytes *read_content(const char *file, const struct stat *status, GError **error)
{
	gsize length = 0;
	char *data = S_ISLNK(status->st_mode) ? g_file_read_link(file, NULL) :
						lab_file_read(file, FILE_LIMIT, &length, error);

	if (S_ISLNK(status->st_mode) && data)
		length = strlen(data);
	else if (S_ISLNK(status->st_mode))
		lab_fail_errno(error, "cannot read %s", file);
	return data ? g_bytes_new_take(data, length) : NULL;
}

GBytes *lab_entry_read(const char *file, char **entry, GError **error)
{
	struct stat status;

	if (lstat(file, &status) < 0) {
		lab_fail_errno(error, "cannot read %s", file);
		return NULL;
	}
	GBytes *content = read_content(file, &status, error);

	if (!content)
		return NULL;
	g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA1);
	g_autofree char *head = g_strdup_printf("blob %zu", g_bytes_get_size(content));
	const char *kind = S_ISLNK(status.st_mode) ? "l" : status.st_mode & S_IXUSR ? "x" : "f";

	g_checksum_update(sum, (const guchar *)head, (gssize)strlen(head) + 1);
	g_checksum_update(sum, g_bytes_get_data(content, NULL), (gssize)g_bytes_get_size(content));
	*entry = g_strconcat(kind, g_checksum_get_string(sum), NULL);
	return content;
}

typedef struct {
	const char *folder;
	LabListing *known; /* path to "STAMP/ENTRY", from earlier scans */
	gboolean learnt;
	time_t began;
} Scan;

/* Sets the entry of `path`, or takes it out if it is gone or is neither file nor link. */
static gboolean scan_file(Scan *scan, LabListing *listing, const char *path, GError **error)
{
	g_autofree char *file = g_build_filename(scan->folder, path, NULL);
	g_autofree char *entry = NULL;
	struct stat status = { 0 };

	if (lstat(file, &status) < 0 && errno != ENOENT && errno != ENOTDIR)
		return lab_fail_errno(error, "cannot read %s", file);
	if (!S_ISREG(status.st_mode) && !S_ISLNK(status.st_mode)) {
		g_hash_table_remove(listing, path);
		return TRUE;
	}
	g_autofree char *stamp = g_strdup_printf("%jx.%jx.%jx.%lx/", (uintmax_t)status.st_ino,
						 (intmax_t)status.st_size,
						 (intmax_t)status.st_ctime, status.st_ctim.tv_nsec);
	const char *known = scan->known ? g_hash_table_lookup(scan->known, path) : NULL;

	if (known && g_str_has_prefix(known, stamp)) {
		lab_listing_set(listing, path, known + strlen(stamp));
		return TRUE;
	}
	g_autoptr(GBytes) content = lab_entry_read(file, &entry, error);

	if (!content)
		return FALSE;
	lab_listing_set(listing, path, entry);
	if (scan->known && status.st_ctime < scan->began - LAB_SETTLE_SECONDS) {
		g_hash_table_insert(scan->known, g_strdup(path), g_strconcat(stamp, entry, NULL));
		scan->learnt = TRUE;
	}
	return TRUE;
}

static LabListing *scan_paths(const LabEnv *env, Scan *scan, const LabStrings *candidates,
			      GError **error)
{
	g_autoptr(LabListing) listing = lab_listing_new();

	LAB_EACH (const char, path, candidates)
		lab_listing_set(listing, path, "");
	lab_listing_clean(listing);
	g_autoptr(LabStrings) paths = lab_listing_paths(listing);

	LAB_EACH (const char, path, paths)
		if (!lab_env_check(env, error) || !scan_file(scan, listing, path, error))
			return NULL;
	return g_steal_pointer(&listing);
}

LabListing *lab_listing_scan(const LabEnv *env, const char *folder, GError **error)
{
	g_autoptr(LabStrings) paths = lab_path_walk(folder, error);

	return paths ? scan_paths(env, &(Scan){ .folder = folder }, paths, error) : NULL;
}

/* Debian's source ends its .gitignore with a rule that hides the whole tree. */
static gboolean ignores_everything(const char *folder)
{
	g_autofree char *file = g_build_filename(folder, ".gitignore", NULL);
	g_autofree char *rules = lab_file_read(file, LAB_MIB, NULL, NULL);

	return rules && g_regex_match_simple("^/\\*$", rules, G_REGEX_MULTILINE | G_REGEX_RAW, 0);
}

static LabStrings *git_paths(const LabEnv *env, const char *folder, GError **error)
{
	g_autoptr(LabStrings) argv = lab_strings_new();
	gsize length;

	lab_strings_add(argv, "ls-files", "-z", "--cached", "--others", "--exclude-standard", NULL);
	if (ignores_everything(folder))
		lab_strings_add(argv, "--exclude=!/[!.]*/", "--exclude=!/Makefile",
				"--exclude=!/Kbuild", "--exclude=!/Kconfig", NULL);
	g_autofree char *text = lab_git(env, folder, (LabCommand){ .argv = lab_strings_argv(argv) },
					&length, error);

	if (!text)
		return NULL;
	LabStrings *paths = lab_strings_new();

	for (const char *at = text; at < text + length; at += strlen(at) + 1)
		lab_strings_add(paths, at, NULL);
	return paths;
}

/* All files but those in the folders of `make O=`, which Kbuild marks with a link `source`. */
static LabStrings *plain_paths(const char *folder, GError **error)
{
	g_autoptr(LabStrings) all = lab_path_walk(folder, error);
	g_autoptr(LabStrings) outputs = lab_strings_new();

	if (!all)
		return NULL;
	LAB_EACH (const char, path, all) {
		if (!g_str_has_suffix(path, "/source"))
			continue;
		g_autofree char *file = g_build_filename(folder, path, NULL);

		if (g_file_test(file, G_FILE_TEST_IS_SYMLINK))
			g_ptr_array_add(outputs, g_strndup(path, strlen(path) - strlen("source")));
	}
	LabStrings *paths = lab_strings_new();

	LAB_EACH (const char, path, all) {
		gboolean output = FALSE;

		LAB_EACH (const char, prefix, outputs)
			output |= g_str_has_prefix(path, prefix);
		if (!output)
			lab_strings_add(paths, path, NULL);
	}
	return paths;
}

LabListing *lab_kernel_folder_files(const LabEnv *env, const char *folder, GError **error)
{
	LAB_STEP(env, "Reading %s", folder);
	g_autofree char *git = g_build_filename(folder, ".git", NULL);
	g_autoptr(LabStrings) paths = g_file_test(git, G_FILE_TEST_EXISTS) ?
					      git_paths(env, folder, error) :
					      plain_paths(folder, error);
	g_autofree char *name = g_compute_checksum_for_string(G_CHECKSUM_SHA256, folder, -1);
	g_autofree char *memo = lab_cache_memo(env, "scans", name);
	g_autofree char *memos = g_path_get_dirname(memo);

	if (!paths || !lab_dir_make(memos, error))
		return NULL;
	g_autoptr(LabListing) known = lab_listing_read(memo, NULL) ?: lab_listing_new();
	Scan scan = { folder, known, FALSE, time(NULL) };
	g_autoptr(LabListing) listing = scan_paths(env, &scan, paths, error);

	if (!listing || (scan.learnt && !lab_listing_write(known, memo, error)))
		return NULL;
	return g_steal_pointer(&listing);
}
