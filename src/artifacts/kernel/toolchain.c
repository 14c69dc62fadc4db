/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "build.h"

#include <sys/stat.h>
#include <unistd.h>

void lab_toolchain_free(LabToolchain *toolchain)
{
	g_free(toolchain->cross);
	g_free(toolchain->cc);
	g_free(toolchain->compiler);
	g_free(toolchain->linker);
	g_free(toolchain->path);
	g_ptr_array_unref(toolchain->homes);
	g_free(toolchain->id);
	g_free(toolchain);
}

/* The folder of the user's PATH that holds `program`, passing over ccache in disguise. */
static char *folder_of(const char *program)
{
	g_auto(GStrv) folders = g_strsplit(g_getenv("PATH") ?: "/usr/bin", ":", -1);

	for (char **folder = folders; *folder; folder++) {
		g_autofree char *file = g_build_filename(*folder, program, NULL);
		g_autofree char *real = realpath(file, NULL);

		if (**folder == '/' && real && access(real, X_OK) == 0 &&
		    !g_str_has_suffix(real, "/ccache"))
			return realpath(*folder, NULL);
	}
	return NULL;
}

/* A toolchain keeps its parts beside its bin/, but a home folder is never shown to a build. */
static void add_home(LabToolchain *toolchain, const char *folder)
{
	g_autofree char *parent = g_path_get_dirname(folder);
	g_autofree char *home = realpath(g_get_home_dir(), NULL);
	g_autofree char *name = g_path_get_basename(parent);
	gboolean private = g_str_has_prefix(home ?: "", parent) || *name == '.' ||
			   !g_str_has_suffix(folder, "/bin");

	if (!g_str_has_prefix(folder, "/usr/") && g_strcmp0(folder, home) != 0)
		lab_strings_add_unique(toolchain->homes, private ? folder : parent);
}

typedef struct {
	const LabEnv *env;
	const char *file;
} Tool;

static char *ask_version(const Tool *tool, GError **error)
{
	LabCommand ask = { .argv = LAB_ARGV(tool->file, "--version"), .env = LAB_ARGV("LC_ALL=C") };
	char *version = lab_command_output(tool->env, &ask, error);

	if (version)
		version[strcspn(version, "\n")] = '\0';
	return version;
}

static gboolean fill_version(const char *dir, void *tool, GError **error)
{
	g_autofree char *version = ask_version(tool, error);
	g_autofree char *memo = g_build_filename(dir, "version", NULL);

	return version && lab_file_write(memo, version, -1, error);
}

/* A wrapper, such as a script or distcc, can change its answer and stay the same file. */
static gboolean speaks_for_itself(const char *real)
{
	const char *name = strrchr(real, '/');
	g_autoptr(FILE) file = fopen(real, "rbe");

	return file && fgetc(file) == '\177' &&
	       (strstr(name, "gcc") || strstr(name, "clang") || strstr(name, "ld.bfd"));
}

/* The first line of a tool's version, remembered for as long as its file stays as it is. */
static char *version_of(const LabEnv *env, const char *file, GError **error)
{
	g_autofree char *real = realpath(file, NULL);
	g_autoptr(LabKey) key = lab_key_new("tool 1");
	Tool tool = { env, file };
	struct stat status;

	if (!real || stat(real, &status) < 0 || !speaks_for_itself(real))
		return ask_version(&tool, error);
	g_autofree char *stamp =
		g_strdup_printf("%s %ju %" G_GINT64_FORMAT, real, (uintmax_t)status.st_ino,
				lab_nanoseconds(status.st_ctim));

	lab_key_add(key, file, stamp);
	g_autofree char *name = lab_key_text(key);
	g_autofree char *dir = lab_cache_get(env, "tools", name, fill_version, &tool, error);
	g_autofree char *memo = dir ? g_build_filename(dir, "version", NULL) : NULL;

	return memo ? lab_file_read(memo, LAB_MIB, NULL, error) : NULL;
}

/* Makes `program` reachable for the build, and gives the first line of its version. */
static char *adopt(const LabEnv *env, LabToolchain *toolchain, const char *program, GError **error)
{
	g_autofree char *folder = folder_of(program);

	if (!folder) {
		lab_fail(error, LAB_ERROR_FAILED,
			 "%s is not installed; `labctl doctor` names the package", program);
		return NULL;
	}
	if (!g_str_equal(folder, "/usr/bin") && !g_str_equal(folder, "/bin")) {
		g_autofree char *rest = toolchain->path;

		toolchain->path = g_strconcat(folder, ":", rest, NULL);
		add_home(toolchain, folder);
	}
	g_autofree char *file = g_build_filename(folder, program, NULL);

	return version_of(env, file, error);
}

LabToolchain *lab_toolchain_find(const LabEnv *env, const LabArch *arch, const char *compiler,
				 GError **error)
{
	g_autoptr(LabToolchain) toolchain = g_new0(LabToolchain, 1);
	g_autofree char *prefixed = g_strconcat(arch->triplet, "-ld", NULL);
	g_autofree char *has_prefixed = folder_of(prefixed);
	gboolean plain = !has_prefixed && arch == lab_arch_host();

	toolchain->homes = lab_strings_new();
	if (!g_regex_match_simple("^(gcc|clang)(-[0-9.]+)?$", compiler, G_REGEX_DOLLAR_ENDONLY,
				  0)) {
		lab_fail(error, LAB_ERROR_INPUT,
			 "the compiler %s is unknown; use gcc or clang, or one such as gcc-12",
			 compiler);
		return NULL;
	}
	toolchain->path = g_strdup("/usr/bin:/bin");
	toolchain->cross = plain ? g_strdup("") : g_strconcat(arch->triplet, "-", NULL);
	/* One clang serves every target, which Kbuild picks for it. */
	toolchain->cc = g_strconcat(g_str_has_prefix(compiler, "gcc") ? toolchain->cross : "",
				    compiler, NULL);
	toolchain->linker = adopt(env, toolchain, plain ? "ld" : prefixed, error);
	toolchain->compiler =
		toolchain->linker ? adopt(env, toolchain, toolchain->cc, error) : NULL;
	if (!toolchain->compiler)
		return NULL;
	/* From release 8, GCC can mark where a statement begins, wherever its instructions went. */
	toolchain->line_tables = lab_text_has("gcc.*\\) ([89]|\\d\\d)\\.", toolchain->compiler) ?
					 "-g1 -gstatement-frontiers " :
					 "-g1 ";
	g_autoptr(LabKey) key = lab_key_new("toolchain 1");

	lab_key_add(key, "arch", arch->name);
	lab_key_add(key, toolchain->cc, toolchain->compiler);
	lab_key_add(key, "linker", toolchain->linker);
	toolchain->id = lab_key_text(key);
	return g_steal_pointer(&toolchain);
}
