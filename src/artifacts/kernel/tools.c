/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Programs under tools/ write among their sources and include files from all over the kernel. So
 * they are built in a stand-in for the tree: a copy of their own folder, and links to the rest.
 */
#include "tools.h"

#include <sys/stat.h>
#include <unistd.h>

#define STAND_IN "tree"
#define INSTALLED "installed"
#define HEADERS "usr"
#define PASSING_FAULT "Killed signal|\\] Killed|No space left|out of memory|Cannot allocate memory"

struct LabTools {
	const LabJob *job;
	const LabToolsRequest *wanted;
	/* While the entry is filled: */
	const char *dir;
	LabListing *files;
	const LabWorkspace *workspace;
	LabRun run;
	gboolean ready; /* the stand-in and the headers are made */
};

/* Links the entries of `folder` into the stand-in, but for the first folder of the path `rest`. */
static gboolean link_level(const LabTools *tools, const char *folder, const char *up,
			   const char *rest, GError **error)
{
	g_autofree char *skip = g_strndup(rest, strcspn(rest, "/"));
	g_autofree char *inner = g_build_filename(folder, skip, NULL);
	g_autofree char *higher = g_build_filename(up, "..", NULL);
	g_autofree char *from = g_build_filename(tools->workspace->source, folder, NULL);
	g_autofree char *to = g_build_filename(tools->run.objects, STAND_IN, folder, NULL);
	g_autoptr(LabStrings) names = lab_dir_list(from, error);

	if (!names || !lab_dir_make(to, error))
		return FALSE;
	LAB_EACH (const char, name, names) {
		/* usr/include is where the programs look for the kernel's headers. */
		gboolean headers = !*folder && g_str_equal(name, HEADERS);
		g_autofree char *target = g_build_filename(headers ? ".." : up, folder, name, NULL);
		g_autofree char *link = g_build_filename(to, name, NULL);

		if (!g_str_equal(name, skip) && symlink(target, link) < 0)
			return lab_fail_errno(error, "cannot write %s", link);
	}
	return !strchr(rest, '/') || link_level(tools, inner, higher, strchr(rest, '/') + 1, error);
}

/* A script, since makefiles replace CFLAGS at will and some take CC for a single word. */
static gboolean write_compiler(const LabTools *tools, GError **error)
{
	const LabWorkspace *workspace = tools->workspace;
	const char *triplet = tools->job->request->arch->triplet;
	g_autofree char *file = g_build_filename(tools->run.objects, "cc", NULL);
	g_autoptr(GString) script = g_string_new("#!/bin/sh\n");

	/* The kvm selftests ask for more than the emulated CPU has, only so as to get no AVX. */
	g_string_append(
		script,
		"case \" $* \" in *\" -march=x86-64-v2 \"*) set -- \"$@\" -march=x86-64; esac\n");
	g_string_append_printf(script, "exec %s \"$@\" %s -s -ffile-prefix-map=%s=%s",
			       tools->job->toolchain->cc, tools->wanted->dynamic ? "" : "-static",
			       workspace->root, LAB_KERNEL_ROOT);
	if (tools->run.sysroot) {
		g_autofree char *root =
			g_shell_quote(workspace->confined ? "/sysroot" : tools->run.sysroot);

		g_string_append_printf(script,
				       " -isystem %s/usr/include -isystem %s/usr/include/%s", root,
				       root, triplet);
		g_string_append_printf(script, " -L%s/usr/lib/%s -Wl,-rpath-link,%s/usr/lib/%s",
				       root, triplet, root, triplet);
	}
	return lab_file_write(file, script->str, -1, error) &&
	       (chmod(file, 0755) == 0 || lab_fail_errno(error, "cannot write %s", file));
}

static gboolean take_folder(const char *dir, const char *top, const char *folder, GError **error);

/* A link is kept only if it stays in its folder, since a build may have made it point anywhere. */
static gboolean take_entry(const char *dir, const char *top, const char *path, GError **error)
{
	g_autofree char *from = g_build_filename(top, path, NULL);
	g_autofree char *to = lab_path_beneath(dir, path, TRUE, error);
	g_autofree char *target = g_file_read_link(from, NULL);
	g_autofree char *plain = lab_path_plain(top, path, NULL);

	if (!to)
		return FALSE;
	if (target)
		return strchr(target, '/') || *target == '.' ||
		       (lab_remove(to, error) &&
			(symlink(target, to) == 0 || lab_fail_errno(error, "cannot write %s", to)));
	if (plain)
		return lab_remove(to, error) && lab_file_copy(plain, to, error);
	return !g_file_test(from, G_FILE_TEST_IS_DIR) ||
	       (lab_dir_make(to, error) && take_folder(dir, top, path, error));
}

static gboolean take_folder(const char *dir, const char *top, const char *folder, GError **error)
{
	g_autofree char *from = g_build_filename(top, folder, NULL);
	g_autoptr(LabStrings) names = lab_dir_list(from, error);

	if (!names)
		return FALSE;
	LAB_EACH (const char, name, names) {
		g_autofree char *path = g_build_filename(folder, name, NULL);

		if (!take_entry(dir, top, path, error))
			return FALSE;
	}
	return TRUE;
}

static LabKey *key_of(const LabJob *job, const char *version)
{
	LabKey *key = lab_key_new(version);

	lab_key_add(key, "tree", job->tree->id);
	lab_key_add(key, "toolchain", job->toolchain->id);
	lab_key_add(key, "trust", job->request->side->untrusted ? "none" : "full");
	return key;
}

static gboolean fill_headers(const char *dir, void *data, GError **error)
{
	const LabTools *tools = data;
	const LabRun *run = &tools->run;
	g_autofree char *made = g_build_filename(run->objects, HEADERS, NULL);

	if (!lab_workspace_make(tools->workspace, run, FALSE, LAB_ARGV("headers"), error))
		return FALSE;
	if (run->log->status)
		return lab_fail(error, LAB_ERROR_FAILED, "`make headers` failed: %s",
				run->log->diagnostic);
	return take_entry(dir, run->objects, HEADERS, error) && lab_remove(made, error);
}

static gboolean copy_tree(const LabTools *tools, const char *from, const char *to, GError **error)
{
	return lab_command_check(tools->job->env,
				 &(LabCommand){ .argv = LAB_ARGV("cp", "-RP", from, to) }, error);
}

/* They take longer to make than most collections do, so all of one tree share them. */
static gboolean place_headers(LabTools *tools, GError **error)
{
	g_autoptr(LabKey) key = key_of(tools->job, "headers 1");
	g_autofree char *name = lab_key_text(key);
	g_autofree char *dir =
		lab_cache_get(tools->job->env, "headers", name, fill_headers, tools, error);
	g_autofree char *from = dir ? g_build_filename(dir, HEADERS, NULL) : NULL;

	return from && copy_tree(tools, from, tools->run.objects, error);
}

static gboolean set_up(LabTools *tools, GError **error)
{
	g_autofree char *from =
		g_build_filename(tools->workspace->source, tools->wanted->folder, NULL);
	g_autofree char *to =
		g_build_filename(tools->run.objects, STAND_IN, tools->wanted->folder, NULL);

	return link_level(tools, "", "../..", tools->wanted->folder, error) &&
	       copy_tree(tools, from, to, error) && write_compiler(tools, error) &&
	       place_headers(tools, error);
}

/* A path in the stand-in's copy of the tools, as the build sees it. */
static char *inside(const LabTools *tools, const char *subfolder)
{
	return g_build_filename(tools->workspace->root, LAB_OBJECTS, STAND_IN,
				tools->wanted->folder, subfolder, NULL);
}

static void add_make(LabStrings *argv, const LabTools *tools, const char *subfolder)
{
	const LabJob *job = tools->job;
	g_autofree char *top = g_build_filename(tools->workspace->root, LAB_OBJECTS, NULL);
	g_autofree char *folder = inside(tools, subfolder);
	const char *root = tools->workspace->confined ? "/sysroot" : tools->run.sysroot;

	/* Before make, as $(shell) does not see the variables among its arguments. */
	if (tools->run.sysroot) {
		lab_strings_add(argv, "env", NULL);
		lab_strings_addf(argv, "PKG_CONFIG_SYSROOT_DIR=%s", root);
		lab_strings_addf(argv, "PKG_CONFIG_LIBDIR=%s/usr/lib/%s/pkgconfig", root,
				 job->request->arch->triplet);
	}
	lab_strings_add(argv, "make", "--output-sync=target", "-C", folder, NULL);
	lab_strings_addf(argv, "ARCH=%s", job->request->arch->kbuild);
	/* Some makefiles build nothing at all when this is set. */
	if (job->request->arch != lab_arch_host())
		lab_strings_addf(argv, "CROSS_COMPILE=%s", job->toolchain->cross);
	lab_strings_addf(argv, "CC=%s/cc", top);
	lab_strings_addf(argv, "OUTPUT=%s", folder);
	lab_strings_addf(argv, "KHDR_INCLUDES=-isystem %s/usr/include", top);
}

static gboolean run_make(const LabTools *tools, const char *subfolder, const LabStrings *targets,
			 GError **error)
{
	g_autofree char *folder = inside(tools, subfolder);
	g_autoptr(LabStrings) argv = lab_strings_new();

	add_make(argv, tools, subfolder);
	if (targets) {
		LAB_EACH (const char, target, targets)
			lab_strings_addf(argv, "%s/%s", folder, target);
	} else {
		lab_strings_add(argv, "all", NULL);
	}
	return lab_workspace_run(tools->workspace, &tools->run, lab_strings_argv(argv), error);
}

static gboolean is_for_guest(const char *path)
{
	return !g_regex_match_simple("(^|/)(Makefile|\\.[^/]*)$|\\.([chSoda]|mk)$", path,
				     G_REGEX_RAW, 0);
}

static gboolean take_results(const LabTools *tools, const char *subfolder,
			     const LabStrings *targets, GError **error)
{
	g_autofree char *inner =
		g_build_filename(STAND_IN, tools->wanted->folder, subfolder, "/", NULL);
	g_autofree char *folder = lab_path_beneath(tools->run.objects, inner, FALSE, error);
	g_autoptr(LabStrings) all = folder ? lab_path_walk(folder, error) : NULL;

	if (!all)
		return FALSE;
	LAB_EACH (const char, path, targets ?: all) {
		g_autofree char *from = lab_path_plain(folder, path, targets ? error : NULL);
		g_autofree char *name = g_build_filename(subfolder, path, NULL);

		if (!targets && (!from || !is_for_guest(path)))
			continue;
		g_autofree char *to = from ? lab_path_beneath(tools->dir, name, TRUE, error) : NULL;

		if (!to || !lab_file_copy(from, to, error))
			return FALSE;
	}
	return TRUE;
}

gboolean lab_tools_make(LabTools *tools, const char *subfolder, const LabStrings *targets,
			const char **diagnostic, GError **error)
{
	if (!tools->ready && !set_up(tools, error))
		return FALSE;
	tools->ready = TRUE;
	g_clear_pointer(&tools->run.log->diagnostic, g_free);
	if (!run_make(tools, subfolder, targets, error))
		return FALSE;
	*diagnostic = tools->run.log->status ? tools->run.log->diagnostic : NULL;
	return *diagnostic || take_results(tools, subfolder, targets, error);
}

static gboolean take_installed(const LabTools *tools, GError **error)
{
	g_autofree char *top = lab_path_beneath(tools->run.objects, INSTALLED "/", FALSE, error);

	return top && take_folder(tools->dir, top, "", error) && lab_remove(top, error);
}

gboolean lab_tools_install(LabTools *tools, const char *subfolder, GError **error)
{
	/* The tree's runner gives a script that is not executable to its interpreter. */
	static const char script[] =
		"src=$1 top=$2 to=$2/$3; shift 3; mkdir -p \"$to\" \"$top/kselftest\"\n"
		"cp \"$src\"/kselftest/* \"$top/kselftest\"\n"
		"\"$@\" -k all || : >\"$to/" LAB_TOOLS_ERROR "\"\n"
		"\"$@\" -i -o all install INSTALL_PATH=\"$to\" SRC_PATH=\"$src\" "
		"OBJ_PATH=\"$top\"\n"
		"names() { \"$@\" -s --no-print-directory emit_tests COLLECTION= | "
		"sed -n 's/^://p'; }\n"
		"names \"$@\" | tee \"$to/" LAB_TOOLS_LIST
		"\" | (cd \"$to\" && xargs -r chmod -f +x)\n"
		"names \"$@\" 'TEST_PROGS=$(TEST_GEN_FILES)' >\"$to/" LAB_TOOLS_PROGRAMS "\"\n"
		"exit 0";
	g_autofree char *sources = inside(tools, NULL);
	g_autofree char *top =
		g_build_filename(tools->workspace->root, LAB_OBJECTS, INSTALLED, NULL);
	g_autofree char *file = g_build_filename(tools->dir, subfolder, LAB_TOOLS_ERROR, NULL);
	g_autoptr(LabStrings) argv = lab_strings_new();
	LabBuildLog *log = tools->run.log;

	if (!tools->ready && !set_up(tools, error))
		return FALSE;
	tools->ready = TRUE;
	g_clear_pointer(&log->diagnostic, g_free);
	g_clear_pointer(&log->host_fault, g_free);
	lab_strings_add(argv, "sh", "-c", script, "sh", sources, top, subfolder, NULL);
	add_make(argv, tools, subfolder);
	if (!lab_workspace_run(tools->workspace, &tools->run, lab_strings_argv(argv), error))
		return FALSE;
	/* A missing tool is a reason why a test does not build. These must not be cached as one. */
	if (g_regex_match_simple(PASSING_FAULT, log->text->str, G_REGEX_RAW, 0))
		return lab_fail(error, LAB_ERROR_FAILED,
				"the host ran short of memory or space as it built %s, or killed a "
				"compiler",
				subfolder);
	const char *problem = log->diagnostic ?: log->host_fault;

	return take_installed(tools, error) && (!g_file_test(file, G_FILE_TEST_EXISTS) ||
						lab_file_write(file, problem ?: "", -1, error));
}

gboolean lab_tools_has_makefile(const LabTools *tools, const char *subfolder)
{
	g_autofree char *makefile =
		g_build_filename(tools->wanted->folder, subfolder, "Makefile", NULL);

	return g_hash_table_contains(tools->files, makefile);
}

static gboolean fill(const char *dir, void *data, GError **error)
{
	LabTools *tools = data;
	const LabEnv *env = tools->job->env;

	tools->files = lab_tree_files(tools->job->tree, error);
	g_autoptr(LabWorkspace) workspace =
		tools->files ? lab_workspace_open(tools->job, NULL, error) : NULL;
	g_autofree char *scratch = workspace ? lab_workspace_scratch(workspace, error) : NULL;

	if (!scratch)
		return FALSE;
	LAB_STEP(env, "Building %s", tools->wanted->kind);
	g_autoptr(LabBuildLog) log = lab_build_log_new(step, NULL);

	tools->dir = dir;
	tools->workspace = workspace;
	tools->run = (LabRun){ scratch, tools->wanted->sysroot, log };
	return tools->wanted->make(tools, tools->wanted->names, error);
}

char *lab_job_tools(const LabJob *job, const LabToolsRequest *wanted, GError **error)
{
	LabTools tools = { .job = job, .wanted = wanted };
	g_autofree char *sysroot_id = wanted->sysroot ? g_path_get_basename(wanted->sysroot) : NULL;
	g_autofree char *version = g_strconcat(wanted->kind, " 4", NULL);
	g_autoptr(LabKey) key = key_of(job, version);

	lab_key_add(key, "sysroot", sysroot_id);
	if (wanted->dynamic)
		lab_key_add(key, "link", "dynamic");
	lab_key_add_list(key, "names", wanted->names);
	g_autofree char *name = lab_key_text(key);

	return lab_cache_get(job->env, wanted->kind, name, fill, &tools, error);
}
