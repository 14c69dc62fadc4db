/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Lays out the guest's root. */
#include "lab/fetch.h"
#include "program.h"

#include <fnmatch.h>
#include <sys/sysmacros.h>

#define BUSYBOX "lab/busybox/busybox" /* under /lab, which a guest takes along to its disk */
#define USUAL_PATH "/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin:/lab/busybox"
#define SIZE_LIMIT LAB_GIB
/* A kernel holds the archive and its files at once, and lets the files fill half of its memory. */
#define MEMORY_FACTOR 3

static const LabWalk following = { .follow = TRUE };

static const struct {
	const char *path;
	mode_t mode;
	const char *text;
} skeleton[] = {
	{ "dev", S_IFDIR | 0755, NULL },
	{ "etc/group", S_IFREG | 0644, "root:x:0:\nnogroup:x:65534:\n" },
	{ "etc/hosts", S_IFREG | 0644, "127.0.0.1 localhost\n::1 localhost\n" },
	{ "etc/mtab", S_IFLNK | 0777, "/proc/self/mounts" },
	{ "etc/passwd", S_IFREG | 0644,
	  "root:x:0:0:root:/root:/bin/sh\nnobody:x:65534:65534:nobody:/:/bin/sh\n" },
	{ "lab/bin", S_IFDIR | 0755, NULL },
	{ "lab/modules", S_IFDIR | 0755, NULL },
	{ "lab/work", S_IFDIR | 0755, NULL },
	{ "mnt", S_IFDIR | 0755, NULL },
	{ "proc", S_IFDIR | 0555, NULL },
	{ "root", S_IFDIR | 0700, NULL },
	{ "run", S_IFDIR | 0755, NULL },
	{ "sys", S_IFDIR | 0555, NULL },
	{ "tmp", S_IFDIR | 01777, NULL },
	{ "usr/bin/busybox", S_IFLNK | 0777, "/" BUSYBOX },
	{ "usr/bin/sh", S_IFLNK | 0777, "busybox" },
	{ "var/tmp", S_IFDIR | 01777, NULL },
};

/* Applets that scripts and tests call by their full path. A package's own take precedence. */
static const char *const in_bin[] = { "cat", "echo", "env", "false", "ls", "sleep", "true", NULL };

/* Commands that Debian links to a package's program only as it installs the package. */
static const char *const alternatives[][2] = {
	{ "awk", "usr/bin/gawk" },
	{ "nc", "usr/bin/nc.openbsd" },
	{ "traceroute", "usr/bin/traceroute.db" },
	{ "traceroute6", "usr/bin/traceroute6.db" },
	{ "iptables iptables-save iptables-restore ip6tables ip6tables-save ip6tables-restore "
	  "ebtables arptables",
	  "usr/sbin/xtables-nft-multi" },
};

/* The keywords and built-in commands of the guest's shell that are not applets as well. */
static const char *const shell_words[] = {
	"alias",   "bg",    "break",   "case",	 "cd",	     "chdir",	"command", "continue",
	"do",	   "done",  "elif",    "else",	 "esac",     "eval",	"exec",	   "exit",
	"export",  "fg",    "fi",      "for",	 "function", "getopts", "hash",	   "help",
	"history", "if",    "in",      "jobs",	 "let",	     "local",	"read",	   "readonly",
	"return",  "set",   "shift",   "source", "then",     "times",	"trap",	   "type",
	"ulimit",  "umask", "unalias", "unset",	 "until",    "wait",	"while",   NULL,
};

/* Of packages, what only a compiler or a reader needs. */
static const char *const left_out[] = {
	"usr/include",
	"usr/lib/*/gconv",
	"usr/lib/*/pkgconfig",
	"usr/lib/*.a",
	"usr/lib/locale",
	"usr/share/doc",
	"usr/share/doc-base",
	"usr/share/info",
	"usr/share/lintian",
	"usr/share/locale",
	"usr/share/man",
	"usr/share/common-licenses",
	NULL,
};

static gboolean is_left_out(const char *path, const struct stat *status)
{
	for (const char *const *pattern = left_out; *pattern; pattern++)
		if (fnmatch(*pattern, path, 0) == 0)
			return TRUE;
	return FALSE;
}

char *lab_image_sysroot(const LabEnv *env, const LabScenario *scenario, GError **error)
{
	g_autoptr(GError) cause = NULL;
	char *root = lab_fetch_root(env, lab_arch_find(scenario->arch), scenario->packages, TRUE,
				    NULL, &cause);

	if (!root)
		g_propagate_prefixed_error(error, g_steal_pointer(&cause), "packages: ");
	return root;
}

static void add_skeleton(LabTree *tree)
{
	for (gsize i = 0; i < G_N_ELEMENTS(skeleton); i++)
		lab_tree_put(tree, skeleton[i].path, skeleton[i].mode, skeleton[i].text);
	for (const char *const *name = lab_fetch_merged_dirs; *name; name++) {
		g_autofree char *real = g_build_filename("usr", *name, NULL);

		lab_tree_put(tree, real, S_IFDIR | 0755, NULL);
		lab_tree_put(tree, *name, S_IFLNK | 0777, real);
	}
	lab_tree_put(tree, "dev/console", S_IFCHR | 0600, NULL)->device = makedev(5, 1);
	lab_tree_put(tree, "dev/null", S_IFCHR | 0666, NULL)->device = makedev(1, 3);
}

static gboolean is_packaged(LabTree *tree, const char *command)
{
	g_autofree char *bin = g_build_filename("usr/bin", command, NULL);
	g_autofree char *sbin = g_build_filename("usr/sbin", command, NULL);
	const LabNode *node = g_tree_lookup(tree, bin) ?: g_tree_lookup(tree, sbin);

	return node && g_strcmp0(node->text, "busybox") != 0 && !g_str_equal(command, "busybox");
}

static void add_alternatives(LabTree *tree)
{
	for (gsize i = 0; i < G_N_ELEMENTS(alternatives); i++) {
		g_auto(GStrv) commands = g_strsplit(alternatives[i][0], " ", -1);
		g_autofree char *program = g_strconcat("/", alternatives[i][1], NULL);

		for (char **command = commands; *command; command++) {
			g_autofree char *link = g_build_filename("usr/bin", *command, NULL);

			if (g_tree_lookup(tree, alternatives[i][1]) && !is_packaged(tree, *command))
				lab_tree_put(tree, link, S_IFLNK | 0777, program);
		}
	}
}

/* Busybox's shell runs its own applets whatever PATH says. bash takes all of its syntax. */
static gboolean use_bash(const LabEnv *env, const LabArch *arch, LabTree *tree, GError **error)
{
	g_autoptr(LabStrings) names = lab_strings_new();

	lab_strings_add(names, "bash", "libc6", "libtinfo6", NULL);
	if (!is_packaged(tree, "bash")) {
		g_autofree char *root = lab_fetch_root(env, arch, names, FALSE, NULL, error);

		if (!root ||
		    !lab_tree_add(tree, "", root, &(LabWalk){ .skip = is_left_out }, error))
			return FALSE;
	}
	lab_tree_put(tree, "usr/bin/sh", S_IFLNK | 0777, "bash");
	return TRUE;
}

static gboolean add_busybox(const LabEnv *env, const LabArch *arch, LabTree *tree, GError **error)
{
	g_autoptr(LabStrings) applets = lab_strings_new();
	g_autofree char *busybox = lab_busybox_find(env, arch, applets, error);
	g_autofree char *scripts = g_build_filename(env->data_dir, "images", "bin", NULL);
	gboolean hidden = FALSE;

	if (!busybox)
		return FALSE;
	add_alternatives(tree);
	LAB_EACH (const char, applet, applets) {
		g_autofree char *link = g_build_filename("lab/busybox", applet, NULL);
		g_autofree char *usual = g_build_filename("usr/bin", applet, NULL);

		hidden |= is_packaged(tree, applet);
		lab_tree_put(tree, link, S_IFLNK | 0777, "busybox");
		if (g_strv_contains(in_bin, applet) && !g_tree_lookup(tree, usual))
			lab_tree_put(tree, usual, S_IFLNK | 0777, "busybox");
	}
	/* The kernel calls it by this path. */
	if (!is_packaged(tree, "modprobe"))
		lab_tree_put(tree, "usr/sbin/modprobe", S_IFLNK | 0777, "/lab/busybox/modprobe");
	return lab_tree_add(tree, BUSYBOX, busybox, &following, error) &&
	       lab_tree_add(tree, "lab/busybox", scripts, &following, error) &&
	       (!hidden || use_bash(env, arch, tree, error));
}

static gboolean check_name(LabTree *tree, const char *name, GError **error)
{
	g_autofree char *path = g_build_filename("lab/bin", name, NULL);
	g_autofree char *applet = g_build_filename("lab/busybox", name, NULL);
	const LabNode *own = g_tree_lookup(tree, applet);

	if (!*name || strchr(name, '/') || !name[strspn(name, ".")])
		return lab_fail(error, LAB_ERROR_INPUT, "'%s' cannot be the name of a program",
				name);
	if (g_tree_lookup(tree, path))
		return lab_fail(error, LAB_ERROR_INPUT, "two programs are named %s: rename one",
				name);
	/* The shell looks at PATH only after its own commands, and those include every applet. */
	if ((own && S_ISLNK(own->mode)) || g_strv_contains(shell_words, name))
		return lab_fail(error, LAB_ERROR_INPUT,
				"the guest's shell would run its own `%s` in place of the program: "
				"give the program another name, such as %s-test",
				name, name);
	return TRUE;
}

/* Each side gets a build of its own. The source is here so that the image's id covers it. */
static gboolean add_module_source(const LabProgram *program, LabTree *tree, GError **error)
{
	const char *source = program->makefile ?: program->sources->pdata[0];
	g_autofree char *path = g_strdup_printf("lab/src/%d", g_tree_nnodes(tree));

	return lab_tree_add(tree, path, source, &following, error);
}

static gboolean add_program(const LabEnv *env, const LabScenario *scenario,
			    const LabProgram *program, const char *sysroot, LabTree *tree,
			    GError **error)
{
	if (program->module)
		return add_module_source(program, tree, error);
	if (!program->makefile && !check_name(tree, program->name, error))
		return FALSE;
	g_autofree char *dir = lab_program_build(env, scenario, program, sysroot, error);
	g_autoptr(LabStrings) names = dir ? lab_dir_list(dir, error) : NULL;

	if (!names)
		return FALSE;
	LAB_EACH (const char, name, names)
		if (!check_name(tree, name, error))
			return FALSE;
	return lab_tree_add(tree, "lab/bin", dir, &following, error);
}

static gboolean add_file(LabTree *tree, const char *source, GError **error)
{
	g_autofree char *plain = g_canonicalize_filename(source, NULL);
	g_autofree char *name = g_path_get_basename(plain);
	g_autofree char *path = g_build_filename("lab/work", name, NULL);

	if (g_tree_lookup(tree, path))
		return lab_fail(error, LAB_ERROR_INPUT,
				"two of `files` are named %s: rename one, or list its folder",
				name);
	return lab_tree_add(tree, path, source, &following, error);
}

static gboolean is_special(const char *path, const struct stat *status)
{
	return g_str_has_suffix(path, "/.git") ||
	       !(S_ISREG(status->st_mode) || S_ISDIR(status->st_mode) || S_ISLNK(status->st_mode));
}

static gboolean add_shares(const LabScenario *scenario, LabTree *tree, GError **error)
{
	g_autoptr(LabStrings) shares = lab_strings_new();

	LAB_EACH (const LabCase, spec, scenario->cases)
		LAB_EACH (const char, share, spec->machine->share)
			lab_strings_add_unique(shares, share);
	LAB_EACH (const char, share, shares) {
		g_autofree char *plain = g_canonicalize_filename(share, NULL);
		g_autofree char *name = g_path_get_basename(plain);
		g_autofree char *path = g_build_filename("lab/share", name, NULL);

		if (g_tree_lookup(tree, path))
			return lab_fail(error, LAB_ERROR_INPUT,
					"two shared folders are named %s: rename one", name);
		if (!lab_tree_add(tree, path, share, &(LabWalk){ .skip = is_special }, error))
			return FALSE;
	}
	return TRUE;
}

static gboolean add_tests(LabTree *tree, const LabImageTests *tests, GError **error)
{
	g_autofree char *added = tests ? lab_strings_join(tests->path, ":") : g_strdup("");
	g_autofree char *path =
		g_strconcat("/lab/bin:", added, *added ? ":" : "", USUAL_PATH, NULL);

	lab_tree_put(tree, "lab/path", S_IFREG | 0644, path);
	for (guint i = 0; tests && i < tests->folders->len; i++) {
		const LabPair *folder = tests->folders->pdata[i];

		if (!lab_tree_add(tree, folder->name + 1, folder->value, &(LabWalk){ 0 }, error))
			return FALSE;
	}
	return TRUE;
}

static gboolean check_size(const LabScenario *scenario, LabTree *tree, GError **error)
{
	if (lab_tree_size(tree, 1) > SIZE_LIMIT)
		return lab_fail(
			error, LAB_ERROR_INPUT,
			"the programs, files and packages of a guest may take 1 GiB at most");
	LAB_EACH (const LabCase, spec, scenario->cases) {
		gint64 page_size =
			spec->machine->page_size ?: lab_arch_find(scenario->arch)->page_sizes->size;
		gint64 size = lab_tree_size(tree, page_size);
		g_autofree char *shown = lab_format_size(size);

		if (size * MEMORY_FACTOR > spec->machine->memory)
			return lab_fail(error, LAB_ERROR_INPUT,
					"the guest's files take %s of its memory: give case %s a "
					"machine.memory of %" G_GINT64_FORMAT "M or more",
					shown, spec->name, size * MEMORY_FACTOR / LAB_MIB + 1);
	}
	return TRUE;
}

static gboolean gather(const LabEnv *env, const LabScenario *scenario, const char *sysroot,
		       const LabImageTests *tests, LabTree *tree, GError **error)
{
	const LabArch *arch = lab_arch_find(scenario->arch);

	if (sysroot && !scenario->disk &&
	    !lab_tree_add(tree, "", sysroot, &(LabWalk){ .skip = is_left_out }, error))
		return FALSE;
	add_skeleton(tree);
	if (!lab_image_add_agent(env, arch, tree, error) || !add_busybox(env, arch, tree, error) ||
	    !add_tests(tree, tests, error))
		return FALSE;
	LAB_EACH (const char, file, scenario->files)
		if (!add_file(tree, file, error))
			return FALSE;
	LAB_EACH (const LabProgram, program, scenario->programs)
		if (!add_program(env, scenario, program, sysroot, tree, error))
			return FALSE;
	return add_shares(scenario, tree, error) &&
	       (scenario->disk || lab_image_add_libraries(env, arch, tree, error)) &&
	       check_size(scenario, tree, error);
}

gboolean lab_image_check(const LabEnv *env, const LabScenario *scenario, const char *sysroot,
			 GError **error)
{
	g_autoptr(LabTree) tree = lab_tree_new();

	return gather(env, scenario, sysroot, NULL, tree, error);
}

char *lab_image_build(const LabEnv *env, const LabScenario *scenario, const char *sysroot,
		      const LabImageTests *tests, char **id, GError **error)
{
	g_autoptr(LabTree) tree = lab_tree_new();

	if (!gather(env, scenario, sysroot, tests, tree, error))
		return NULL;
	g_autofree char *dir = lab_image_pack(env, tree, error);

	if (!dir)
		return NULL;
	g_autofree char *id_path = g_build_filename(dir, "id", NULL);

	if (id && !(*id = lab_file_read(id_path, LAB_KIB, NULL, error)))
		return NULL;
	return g_build_filename(dir, "initramfs.cpio", NULL);
}
