/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "lab/model.h"

#include <unistd.h>

/* In the order of the columns of lab/packages. */
static const struct {
	const char *program, *command;
} managers[] = { { "apt-get", "apt install" },
		 { "dnf", "dnf install" },
		 { "pacman", "pacman -S" } };

char *lab_arch_variable(const LabArch *arch, const char *key)
{
	g_autofree char *name = g_strjoin("_", "labctl", arch->name, key, NULL);

	return g_ascii_strup(name, -1);
}

const char *lab_arch_setting(const LabEnv *env, const LabArch *arch, const char *key)
{
	g_autofree char *variable = lab_arch_variable(arch, key);

	return g_hash_table_lookup(env->arch_settings, variable);
}

char *lab_tool_find(const char *program)
{
	g_auto(GStrv) folders = g_strsplit(*program == '/'  ? "/" :
					   g_getenv("PATH") ?:
							      "/usr/bin",
					   ":", -1);

	for (char **folder = folders; *folder; folder++) {
		g_autofree char *file = g_build_filename(*folder, program, NULL);
		g_autofree char *real = realpath(file, NULL);

		if (**folder == '/' && real && access(real, X_OK) == 0 &&
		    g_file_test(real, G_FILE_TEST_IS_REGULAR) && !g_str_has_suffix(real, "/ccache"))
			return g_steal_pointer(&file);
	}
	return NULL;
}

/* On Fedora the host's own triplet names a compiler for kernels alone, and on Arch it has no strip.
 */
char *lab_user_prefix(const LabEnv *env, const LabArch *arch)
{
	const char *set = lab_arch_setting(env, arch, "user_cross_compile");

	if (set || arch == lab_arch_host())
		return g_strdup(set ?: "");
	return g_strconcat(arch->triplet, "-", NULL);
}

char *lab_user_tool(const LabEnv *env, const LabArch *arch, const char *name)
{
	g_autofree char *prefix = lab_user_prefix(env, arch);
	g_autofree char *program = g_strconcat(prefix, name, NULL);

	return lab_tool_find(program) ?: g_canonicalize_filename(program, "/usr/bin");
}

char *lab_user_tools_cure(const LabEnv *env, const LabArch *arch)
{
	g_autofree char *gcc = g_strdelimit(g_strconcat("gcc-", arch->triplet, NULL), "_", '-');
	g_autofree char *libc = g_strconcat("libc6-dev-", arch->debian, "-cross", NULL);
	g_autofree char *install = lab_install_cure(
		env, arch == lab_arch_host() ? LAB_ARGV("gcc", "libc6-dev") : LAB_ARGV(gcc, libc));

	return g_strdup_printf("%s, or set user_cross_compile under [arch %s]", install,
			       arch->name);
}

/* FALSE if that distribution has no such package. */
static gboolean add_names(GString *command, const char *table, gsize column, const char *package)
{
	g_autofree char *escaped = g_regex_escape_string(package, -1);
	g_autofree char *pattern =
		g_strdup_printf("^(?=%s )(?:\\S+ +){%zu}(\\S+)", escaped, column);
	g_autofree char *names = lab_text_match(pattern, table) ?: g_strdup(package);

	g_string_append_printf(command, " %s", g_strdelimit(names, ",", ' '));
	return !g_str_equal(names, "-");
}

/* The index of the host's, or -1. Fedora can have apt, and Debian dnf. */
static int find_manager(void)
{
	g_autofree char *debian = lab_tool_find(managers[0].program);

	if (debian && g_file_test("/etc/debian_version", G_FILE_TEST_EXISTS))
		return 0;
	for (int i = 1; i < (int)G_N_ELEMENTS(managers); i++) {
		g_autofree char *program = lab_tool_find(managers[i].program);

		if (program)
			return i;
	}
	return -1;
}

char *lab_install_cure(const LabEnv *env, const char *const *packages)
{
	g_autofree char *path = g_build_filename(env->data_dir, "lab", "packages", NULL);
	g_autofree char *table = lab_file_read(path, LAB_MIB, NULL, NULL);
	g_autofree char *names = g_strjoinv(" ", (char **)packages);
	int manager = table ? find_manager() : -1;
	g_autoptr(GString) command = g_string_new(managers[MAX(manager, 0)].command);
	gboolean known = manager >= 0;

	for (const char *const *package = packages; known && *package; package++)
		known = add_names(command, table, (gsize)manager, *package);
	return known ? g_strdup(command->str) :
		       g_strdup_printf("install what Debian calls %s", names);
}
