/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Configurations and kernels that travel between caches, each as a tarball of its entry. */
#include "build.h"
#include "entry.h"

#include "lab/fetch.h"

#include <archive.h>
#include <archive_entry.h>
#include <unistd.h>

typedef struct archive Writer;
typedef struct archive_entry Member;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Writer, archive_write_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Member, archive_entry_free)

static gboolean check_name(const char *kind, const char *key, GError **error)
{
	return (g_strv_contains(LAB_ARGV("configs", "kernels"), kind) &&
		lab_text_has("\\A[0-9a-f]{32}\\z", key)) ||
	       lab_fail(error, LAB_ERROR_INPUT,
			"a build is named by configs or kernels, and by 32 hex digits");
}

/* A file without a name, which no kill can leave behind. *path reaches it meanwhile. */
static int open_nameless(char **path, GError **error)
{
	g_autofree char *name = NULL;
	int fd = g_file_open_tmp("labctl-build-XXXXXX", &name, error);

	if (fd >= 0)
		unlink(name);
	*path = g_strdup_printf("/proc/self/fd/%d", fd);
	return fd;
}

static gboolean fail_to_pack(Writer *writer, GError **error)
{
	return lab_fail(error, LAB_ERROR_FAILED, "cannot pack a build: %s",
			archive_error_string(writer) ?: "the write was cut short");
}

static gboolean pack_file(Writer *writer, const char *dir, const char *path, GError **error)
{
	g_autofree char *file = g_build_filename(dir, path, NULL);
	g_autoptr(GMappedFile) content = g_mapped_file_new(file, FALSE, error);
	g_autoptr(Member) member = archive_entry_new();

	if (!content)
		return FALSE;
	gssize size = (gssize)g_mapped_file_get_length(content);

	archive_entry_copy_pathname(member, path);
	archive_entry_set_mode(member, AE_IFREG | (access(file, X_OK) ? 0644 : 0755));
	archive_entry_set_size(member, size);
	return (archive_write_header(writer, member) >= ARCHIVE_WARN &&
		(!size || archive_write_data(writer, g_mapped_file_get_contents(content),
					     (gsize)size) == size)) ||
	       fail_to_pack(writer, error);
}

static gboolean pack(const char *dir, int fd, GError **error)
{
	g_autoptr(LabStrings) paths = lab_path_walk(dir, error);
	g_autoptr(Writer) writer = archive_write_new();

	if (!paths)
		return FALSE;
	archive_write_set_format_gnutar(writer);
	archive_write_add_filter_zstd(writer);
	if (archive_write_open_fd(writer, fd) != ARCHIVE_OK)
		return fail_to_pack(writer, error);
	LAB_EACH (const char, path, paths)
		if (!pack_file(writer, dir, path, error))
			return FALSE;
	return archive_write_close(writer) == ARCHIVE_OK || fail_to_pack(writer, error);
}

/* A failure may be this host's own, so it is shared with nobody. */
static gboolean is_success(const char *dir)
{
	g_autoptr(LabBuild) build = lab_build_new();

	return lab_build_load(build, dir, NULL) && build->status == LAB_BUILD_OK;
}

int lab_kernel_export(const LabEnv *env, const char *kind, const char *key, GError **error)
{
	if (!check_name(kind, key, error))
		return -1;
	g_autofree char *dir = lab_cache_find(env, kind, key), *path = NULL;

	if (!dir || !is_success(dir)) {
		lab_fail(error, LAB_ERROR_NOT_FOUND, "there is no such build");
		return -1;
	}
	g_auto(LabFd) fd = open_nameless(&path, error);

	return fd >= 0 && pack(dir, fd, error) ? g_steal_fd(&fd) : -1;
}

/* It must be whole, and name no file but its own. */
static gboolean is_sound(const char *dir, gboolean kernel)
{
	g_autoptr(LabStrings) paths = lab_path_walk(dir, NULL);
	g_autoptr(LabBuild) build = lab_build_new();

	if (!paths)
		return FALSE;
	LAB_EACH (const char, path, paths) {
		g_autofree char *plain = lab_path_plain(dir, path, NULL);

		if (!plain)
			return FALSE;
	}
	if (!lab_build_load(build, dir, NULL) || build->status != LAB_BUILD_OK || !build->config)
		return FALSE;
	const char *files[] = { build->image, build->vmlinux, build->config,
				build->log,   build->inputs,  build->functions };
	g_autofree char *sum = NULL;

	for (gsize i = 0; i < G_N_ELEMENTS(files); i++)
		if (files[i] && !lab_strings_contain(paths, files[i] + strlen(dir) + 1))
			return FALSE;
	return !kernel || (build->image && (sum = lab_file_sha256(build->image, NULL)) &&
			   g_strcmp0(sum, build->image_sha256) == 0);
}

typedef struct {
	const LabEnv *env;
	const char *kind;
	const char *tarball;
} Import;

static gboolean unpack(const char *dir, void *data, GError **error)
{
	const Import *import = data;

	return lab_fetch_unpack(import->env, import->tarball, dir, error) &&
	       (is_sound(dir, g_str_equal(import->kind, "kernels")) ||
		lab_fail(error, LAB_ERROR_INPUT, "the tarball is not a whole build"));
}

char *lab_kernel_import(const LabEnv *env, const char *kind, const char *key, const char *tarball,
			GError **error)
{
	return check_name(kind, key, error) ?
		       lab_cache_get(env, kind, key, unpack, &(Import){ env, kind, tarball },
				     error) :
		       NULL;
}

static gboolean may_share(const LabEnv *env, gboolean write)
{
	return env->sharing && !g_atomic_int_get(&env->sharing->given_up) &&
	       (g_str_equal(env->share, "write") || (!write && g_str_equal(env->share, "read")));
}

/* The run goes on with builds of its own. */
static void give_up(const LabEnv *env, const GError *cause)
{
	if (!cause || !lab_env_check(env, NULL))
		return;
	g_atomic_int_set(&env->sharing->given_up, TRUE);
	lab_note(env, "Going on without sharing builds: %s", cause->message);
}

static char *download(const LabEnv *env, const char *kind, const char *key)
{
	g_autoptr(GError) cause = NULL;
	g_autofree char *path = NULL;
	g_auto(LabFd) fd = open_nameless(&path, &cause);
	char *dir = fd >= 0 && env->sharing->download(env, kind, key, path, &cause) ?
			    lab_kernel_import(env, kind, key, path, &cause) :
			    NULL;

	give_up(env, cause);
	return dir;
}

static void upload(const LabEnv *env, const char *kind, const char *key)
{
	g_autoptr(GError) cause = NULL;
	g_auto(LabFd) fd = lab_kernel_export(env, kind, key, NULL);
	g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);

	if (fd >= 0 && !env->sharing->upload(env, kind, key, path, &cause))
		give_up(env, cause);
}

char *lab_job_entry(const LabJob *job, const char *kind, const char *key, LabCacheFill fill,
		    void *data, GError **error)
{
	const LabEnv *env = job->env;
	gboolean untrusted = job->request->side->untrusted;
	g_autofree char *own_kind = g_strconcat(untrusted ? "untrusted-" : "", kind, NULL);
	char *dir = lab_cache_find(env, kind, key);

	if (!dir && untrusted)
		dir = lab_cache_find(env, own_kind, key);
	if (!dir && may_share(env, FALSE))
		dir = download(env, kind, key);
	if (dir)
		return dir;
	dir = lab_cache_get(env, own_kind, key, fill, data, error);
	if (dir && !untrusted && may_share(env, TRUE))
		upload(env, kind, key);
	return dir;
}
