/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds the compiler and the linker, and asks them who they are where the build will run them. */
#include "build.h"

#include <sys/stat.h>
#include <unistd.h>

#define MOST_LINKS 40

void lab_toolchain_free(LabToolchain *toolchain)
{
	char *texts[] = { toolchain->cross,   toolchain->cc,	toolchain->llvm,
			  toolchain->host_cc, toolchain->strip, toolchain->compiler,
			  toolchain->linker,  toolchain->path,	toolchain->id };

	for (gsize i = 0; i < G_N_ELEMENTS(texts); i++)
		g_free(texts[i]);
	g_ptr_array_unref(toolchain->homes);
	g_free(toolchain);
}

static gboolean is_in_every_sandbox(const char *folder)
{
	return lab_text_has("\\A/(usr|bin|sbin|lib|lib32|lib64|etc/alternatives)(/|\\z)", folder);
}

/* A toolchain keeps its parts beside its bin/, but a home folder is never shown to a build. */
static void add_home(LabToolchain *toolchain, const char *folder)
{
	g_autofree char *parent = g_path_get_dirname(folder);
	g_autofree char *home = realpath(g_get_home_dir(), NULL);
	g_autofree char *real = realpath(folder, NULL);
	g_autofree char *name = g_path_get_basename(parent);
	gboolean private = g_str_has_prefix(home ?: "", parent) || *name == '.' ||
			   !g_str_has_suffix(folder, "/bin") || g_strcmp0(real, folder) != 0;

	if (real && !is_in_every_sandbox(folder) && !g_str_has_prefix(home ?: "", real))
		lab_strings_add_unique(toolchain->homes, private ? folder : parent);
}

/* Shows the build each folder on the way from `file` to the program that it links to. */
static void add_homes(LabToolchain *toolchain, const char *file)
{
	g_autofree char *at = g_strdup(file);

	for (int hop = 0; at && hop < MOST_LINKS; hop++) {
		g_autofree char *folder = g_path_get_dirname(at);
		g_autofree char *real = realpath(folder, NULL);
		g_autofree char *target = g_file_read_link(at, NULL);

		if (!real)
			return;
		add_home(toolchain, real);
		add_home(toolchain, folder);
		g_free(at);
		at = target ? g_canonicalize_filename(target, real) : NULL;
	}
}

/* Puts `program` on the build's PATH, and gives the file that it has there. */
static char *adopt(const LabArch *arch, LabToolchain *toolchain, const char *program,
		   GError **error)
{
	g_autofree char *found = lab_tool_find(program);

	if (!found) {
		lab_fail(
			error, LAB_ERROR_FAILED,
			"%s is not installed; `labctl doctor` names the package, and cross_compile "
			"under [arch %s] another toolchain",
			program, arch->name);
		return NULL;
	}
	g_autofree char *named = g_path_get_dirname(found), *name = g_path_get_basename(found);
	g_autofree char *folder = realpath(named, NULL) ?: g_strdup(named);
	char *file = g_build_filename(folder, name, NULL);

	if (!g_str_equal(folder, "/usr/bin") && !g_str_equal(folder, "/bin")) {
		g_autofree char *rest = toolchain->path;

		toolchain->path = g_strconcat(folder, ":", rest, NULL);
	}
	add_homes(toolchain, file);
	return file;
}

typedef struct {
	const LabEnv *env;
	const LabToolchain *toolchain;
	const char *file;
} Tool;

/* With `as_the_build`, the tool is sought by its name, in the sandbox if there is one. */
static char *first_line(const Tool *tool, gboolean as_the_build, GError **error)
{
	g_autoptr(LabStrings) argv = lab_strings_new();
	g_autofree char *path = g_strconcat("PATH=", tool->toolchain->path, NULL);

	if (as_the_build && tool->env->sandbox && lab_kernel_sandbox_works(tool->env, NULL)) {
		lab_sandbox_begin(argv);
		lab_sandbox_add_toolchain(argv, tool->toolchain);
	}
	lab_strings_add(argv, "/usr/bin/env", path,
			as_the_build ? strrchr(tool->file, '/') + 1 : tool->file, "--version",
			NULL);
	LabCommand ask = { .argv = lab_strings_argv(argv),
			   .env = LAB_ARGV("LC_ALL=C"),
			   .clean_env = TRUE };
	char *version = lab_command_output(tool->env, &ask, error);

	if (version)
		version[strcspn(version, "\n")] = '\0';
	return version;
}

static char *ask_version(const Tool *tool, GError **error)
{
	g_autoptr(GError) cause = NULL;
	g_autofree char *meant = first_line(tool, FALSE, error);
	g_autofree char *met = meant ? first_line(tool, TRUE, &cause) : NULL;

	if (!meant || g_strcmp0(met, meant) == 0)
		return g_steal_pointer(&met);
	if (lab_env_check(tool->env, error))
		lab_fail(error, LAB_ERROR_FAILED,
			 "%s is \"%s\", but a build would get this in its place: %s; name the "
			 "toolchain's own folder in cross_compile, or pass --no-sandbox",
			 tool->file, meant, met ?: cause->message);
	return NULL;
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
	g_autoptr(FILE) file = fopen(real, "rbe");

	return file && fgetc(file) == '\177' &&
	       lab_text_has("gcc|clang|ld\\.bfd|lld|-ld\\z", strrchr(real, '/'));
}

/* The first line of a tool's version, remembered for as long as its file stays as it is. */
static char *version_of(const Tool *tool, GError **error)
{
	g_autofree char *real = realpath(tool->file, NULL);
	g_autoptr(LabKey) key = lab_key_new("tool 2");
	struct stat status;

	if (!real || stat(real, &status) < 0 || !speaks_for_itself(real))
		return ask_version(tool, error);
	g_autofree char *stamp =
		g_strdup_printf("%s %ju %" G_GINT64_FORMAT " %d", real, (uintmax_t)status.st_ino,
				lab_nanoseconds(status.st_ctim), tool->env->sandbox);

	lab_key_add(key, tool->file, stamp);
	lab_key_add_list(key, tool->toolchain->path, tool->toolchain->homes);
	g_autofree char *name = lab_key_text(key);
	g_autofree char *dir =
		lab_cache_get(tool->env, "tools", name, fill_version, (void *)tool, error);
	g_autofree char *memo = dir ? g_build_filename(dir, "version", NULL) : NULL;

	return memo ? lab_file_read(memo, LAB_MIB, NULL, error) : NULL;
}

static void choose_flags(LabToolchain *toolchain)
{
	g_autofree char *digits = lab_text_match("gcc.*\\) (\\d+)\\.", toolchain->compiler);
	long gcc = digits ? strtol(digits, NULL, 10) : 0;
	g_autofree char *cc = toolchain->cc;

	/* From release 8, GCC can mark where a statement begins, wherever its instructions went. */
	toolchain->line_tables = gcc >= 8 ? "-g1 -gstatement-frontiers " : "-g1 ";
	/* Older kernels name no standard for their boot code, and C23 has `bool` as a keyword. */
	toolchain->cc = g_strconcat(cc, gcc >= 15 ? " -std=gnu11" : "", NULL);
}

/* `prefix` may begin with a folder. */
static LabToolchain *assemble(const LabEnv *env, const LabArch *arch, const char *prefix,
			      const char *compiler, GError **error)
{
	g_autoptr(LabToolchain) toolchain = g_new0(LabToolchain, 1);
	const char *suffix = strchrnul(compiler, '-'), *slash = strrchr(prefix, '/');
	gboolean llvm = g_str_has_prefix(compiler, "llvm");
	/* One clang serves every target, which Kbuild picks for it. */
	g_autofree char *cc = g_str_has_prefix(compiler, "gcc") ?
				      g_strconcat(prefix, compiler, NULL) :
				      g_strconcat("clang", suffix, NULL);
	g_autofree char *ld =
		llvm ? g_strconcat("ld.lld", suffix, NULL) : g_strconcat(prefix, "ld", NULL);
	g_autoptr(LabKey) key = lab_key_new("toolchain 1");

	toolchain->homes = lab_strings_new();
	toolchain->path = g_strdup("/usr/bin:/bin");
	toolchain->cross = g_strdup(slash ? slash + 1 : prefix);
	toolchain->cc = g_path_get_basename(cc);
	toolchain->llvm = llvm ? g_strdup(*suffix ? suffix : "1") : NULL;
	toolchain->host_cc = g_strdup(llvm ? cc : "gcc");
	toolchain->strip = llvm ? g_strconcat("llvm-strip", suffix, NULL) :
				  g_strconcat(toolchain->cross, "strip", NULL);
	g_autofree char *ld_file = adopt(arch, toolchain, ld, error);
	g_autofree char *cc_file = ld_file ? adopt(arch, toolchain, cc, error) : NULL;

	if (!cc_file ||
	    !(toolchain->linker = version_of(&(Tool){ env, toolchain, ld_file }, error)) ||
	    !(toolchain->compiler = version_of(&(Tool){ env, toolchain, cc_file }, error)))
		return NULL;
	choose_flags(toolchain);
	lab_key_add(key, "arch", arch->name);
	lab_key_add(key, toolchain->cc, toolchain->compiler);
	lab_key_add(key, "linker", toolchain->linker);
	toolchain->id = lab_key_text(key);
	return g_steal_pointer(&toolchain);
}

/* The triplet, unless these are the host's own tools and it has them under their plain names only.
 */
static char *kernel_prefix(const LabEnv *env, const LabArch *arch, const char *compiler)
{
	const char *set = lab_arch_setting(env, arch, "cross_compile");
	g_autofree char *prefix = g_strconcat(arch->triplet, "-", NULL);

	if (set)
		return g_strdup(set);
	for (const char *const *name =
		     LAB_ARGV("ld", g_str_has_prefix(compiler, "gcc") ? compiler : NULL);
	     *name && arch == lab_arch_host(); name++) {
		g_autofree char *program = g_strconcat(prefix, *name, NULL);
		g_autofree char *found = lab_tool_find(program);

		if (!found)
			return g_strdup("");
	}
	return g_steal_pointer(&prefix);
}

LabToolchain *lab_toolchain_find(const LabEnv *env, const LabArch *arch, const char *compiler,
				 GError **error)
{
	if (!lab_text_has("\\A(gcc|clang|llvm)(-[0-9.]+)?\\z", compiler)) {
		lab_fail(
			error, LAB_ERROR_INPUT,
			"the compiler %s is unknown; use gcc, clang or llvm, or one such as gcc-12",
			compiler);
		return NULL;
	}
	g_autofree char *prefix = kernel_prefix(env, arch, compiler);

	return assemble(env, arch, prefix, compiler, error);
}

LabToolchain *lab_toolchain_for_programs(const LabEnv *env, const LabArch *arch, GError **error)
{
	g_autofree char *prefix = lab_user_prefix(env, arch);

	return assemble(env, arch, prefix, "gcc", error);
}

char *lab_kernel_compiler(const LabEnv *env, const LabArch *arch, GError **error)
{
	g_autoptr(LabToolchain) toolchain = lab_toolchain_find(env, arch, "gcc", error);

	return toolchain ? g_strdup(toolchain->compiler) : NULL;
}
