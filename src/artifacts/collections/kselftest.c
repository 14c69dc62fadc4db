/* SPDX-License-Identifier: GPL-2.0-or-later */
/* kselftest:COLLECTION[:TEST], built and installed by the tree's own makefiles. */
#include "row.h"

#include <fnmatch.h>

#define INSTALLED "/lab/selftests"
/*
 * As in the tree's runner: a test that forks would otherwise print its plan twice. stdbuf preloads
 * a library, and a test with AddressSanitizer would refuse to start behind that.
 */
#define LINE_BUFFERED "ASAN_OPTIONS=verify_asan_link_order=0 stdbuf -oL"
#define RUNNER "ksft_runner.sh" /* of a collection whose tests are not programs */
#define TEXT_LIMIT LAB_MIB
#define NO_TIMEOUT 3600.0
#define FILE_NAME "^([\\w.+-]+)$"

/* The tests count on a distribution's folders, mounts and device nodes. */
static const char furnish[] =
	"mkdir -p /lib/firmware\n"
	"for each in securityfs:kernel/security configfs:kernel/config bpf:fs/bpf \\\n"
	"  pstore:fs/pstore; do\n"
	"  [ ! -d /sys/${each#*:} ] || mount -t ${each%:*} none /sys/${each#*:} || true\n"
	"done\n"
	"for each in /lib/modules/*/fuse.ko; do [ ! -e $each ] || modprobe fuse; done\n";

/*
 * Network scripts start thousands of programs, and an emulator must translate each anew if it lies
 * at a new address. tcpdump wants an account of its own.
 */
static const char furnish_network[] = "echo 0 >/proc/sys/kernel/randomize_va_space\n"
				      "echo tcpdump:x:100:65534::/:/bin/false >>/etc/passwd\n";

/* The folders that an entry names, and where the sources of the selftests can be read. */
typedef struct {
	char *sources;
	LabStrings *folders;
	const char *test; /* a glob */
} Selection;

static void selection_clear(Selection *selection)
{
	g_free(selection->sources);
	g_clear_pointer(&selection->folders, g_ptr_array_unref);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Selection, selection_clear)

/* The first group of each match in a file, which may be missing. */
static LabStrings *find_all(const char *pattern, const char *dir, const char *folder,
			    const char *name)
{
	g_autofree char *path = g_build_filename(dir, folder, name, NULL);
	g_autofree char *text = lab_file_read(path, TEXT_LIMIT, NULL, NULL);

	return lab_text_find_all(pattern, text ?: "");
}

static gboolean select_folders(const LabTests *tests, const LabCase *entry, const char *name,
			       Selection *selection, GError **error)
{
	g_autofree char *glob = g_strndup(name, strcspn(name, ":"));
	g_autofree char *excerpt = lab_kernel_excerpt(tests->env, tests->request, "selftests",
						      LAB_SELFTESTS "/*", error);

	if (!excerpt)
		return FALSE;
	selection->sources = g_build_filename(excerpt, LAB_SELFTESTS, NULL);
	selection->folders = lab_strings_new();
	selection->test = name[strlen(glob)] ? name + strlen(glob) + 1 : "*";
	g_autoptr(LabStrings) targets =
		find_all("^TARGETS *\\+?= *([\\w/-]+)$", selection->sources, "", "Makefile");
	g_autofree char *makefile = g_build_filename(selection->sources, glob, "Makefile", NULL);

	/* The tree leaves some collections out unless they are named, and has others unlisted. */
	g_autoptr(LabStrings) skipped =
		find_all("^SKIP_TARGETS *\\?= *(.+)$", selection->sources, "", "Makefile");
	g_auto(GStrv) left_out = g_strsplit(skipped->len ? skipped->pdata[0] : "", " ", -1);

	if (g_file_test(makefile, G_FILE_TEST_EXISTS))
		lab_strings_add_unique(targets, glob);
	LAB_EACH (const char, target, targets)
		if (g_strv_contains((const char *const *)left_out, target) ?
			    g_str_equal(glob, target) :
			    fnmatch(glob, target, 0) == 0)
			lab_strings_add(selection->folders, target, NULL);
	return selection->folders->len || lab_tests_refuse(entry->test, glob, targets, error);
}

/* A folder below that has tests of its own kind is another collection, with its own needs. */
static void find_packages(const char *folder, gboolean top, LabStrings *packages)
{
	g_autoptr(LabStrings) names = lab_dir_list(folder, NULL);

	if (!names) {
		lab_image_packages_for(folder, packages);
		return;
	}
	if (!top && lab_strings_contain(names, "config"))
		return;
	LAB_EACH (const char, name, names) {
		g_autofree char *path = g_build_filename(folder, name, NULL);

		find_packages(path, FALSE, packages);
	}
}

static LabStrings *packages_of(const Selection *selection, const char *folder)
{
	g_autofree char *path = g_build_filename(selection->sources, folder, NULL);
	LabStrings *packages = lab_strings_new();

	find_packages(path, TRUE, packages);
	return packages;
}

static gboolean builds_networks(const LabStrings *packages)
{
	return lab_strings_contain(packages, "iproute2");
}

/*
 * They go into the profile, where an option that this kernel lacks is no error. Strings stay out,
 * as through one a patch could run commands in the baseline's build.
 */
static void add_options(const char *sources, const char *folder, const char *file,
			LabProfile *profile)
{
	g_autoptr(LabStrings) options =
		find_all("^(CONFIG_\\w+=(?:[ymn]|\\d+))\\s*$", sources, folder, file);

	LAB_EACH (const char, option, options) {
		g_autofree char *name = lab_option_name(option);
		g_autofree char *built_in = g_strconcat(name, "=y", NULL);

		/* BTF needs pahole, and slows every link. */
		if (!lab_strings_contain(profile->options, built_in) &&
		    !g_str_has_prefix(name, "CONFIG_DEBUG_INFO"))
			lab_strings_add_unique(profile->options, option);
	}
}

static gboolean configure(const LabTests *tests, LabCase *entry, const char *name, GError **error)
{
	g_auto(Selection) selection = { 0 };
	g_autofree char *own = g_strconcat("config.", tests->request->arch->kbuild, NULL);

	if (!select_folders(tests, entry, name, &selection, error))
		return FALSE;
	lab_strings_add_unique(tests->scenario->packages, "coreutils");
	LAB_EACH (const char, folder, selection.folders) {
		g_autoptr(LabStrings) packages = packages_of(&selection, folder);

		if (builds_networks(packages))
			add_options(tests->env->data_dir, "kernels/fragments",
				    "network-selftests.config", entry->profile);
		add_options(selection.sources, folder, "config", entry->profile);
		add_options(selection.sources, folder, own, entry->profile);
		LAB_EACH (const char, package, packages)
			lab_strings_add_unique(tests->scenario->packages, package);
	}
	return TRUE;
}

static gboolean install(LabTools *tools, const LabStrings *folders, GError **error)
{
	LAB_EACH (const char, folder, folders) {
		/* As the top makefile does, for the network tests' helpers. */
		if ((g_str_equal(folder, "net") || g_str_has_prefix(folder, "drivers/net")) &&
		    lab_tools_has_makefile(tools, "net/lib") &&
		    !lab_tools_install(tools, "net/lib", error))
			return FALSE;
		if (!lab_tools_install(tools, folder, error))
			return FALSE;
	}
	return TRUE;
}

static double timeout_of(const char *sources, const char *folder)
{
	g_autoptr(LabStrings) values = find_all("^timeout=(\\d+)", sources, folder, "settings");
	double seconds = values->len ? g_ascii_strtod(values->pdata[0], NULL) : LAB_DEFAULT_TIMEOUT;

	return seconds > 0 ? MAX(seconds, LAB_DEFAULT_TIMEOUT) : NO_TIMEOUT;
}

static void add_case(const LabTests *tests, const LabCase *entry, const Selection *selection,
		     const char *folder, const char *test, gboolean network)
{
	g_autofree char *name = g_strdup_printf("%s%s:%s", lab_kselftest.prefix, folder, test);
	g_autofree char *source = g_build_filename(selection->sources, folder, test, NULL);
	g_autofree char *runner = g_build_filename(selection->sources, folder, RUNNER, NULL);
	gboolean is_data = g_file_test(runner, G_FILE_TEST_EXISTS) &&
			   g_file_test(source, G_FILE_TEST_EXISTS) &&
			   !g_file_test(source, G_FILE_TEST_IS_EXECUTABLE);
	g_autofree char *run = g_strdup_printf("cd " INSTALLED "/%s && " LINE_BUFFERED " %s./%s",
					       folder, is_data ? "./" RUNNER " " : "", test);
	g_autofree char *setup =
		g_strconcat(furnish, network ? furnish_network : "", entry->setup, NULL);
	LabCase *spec =
		lab_tests_add(tests, entry, name, run, timeout_of(selection->sources, folder));

	lab_text_set(&spec->setup, setup);
}

static char *build(const LabTests *tests, const LabKernelRequest *request,
		   const Selection *selection, GError **error)
{
	LabToolsRequest wanted = { "selftests",	   LAB_SELFTESTS, selection->folders,
				   tests->sysroot, install,	  TRUE };

	return lab_kernel_tools(tests->env, request, &wanted, error);
}

/* A test that does not build is only listed, unless the patch may be what broke it. */
static gboolean add_broken(const LabTests *tests, const LabCase *entry, const Selection *selection,
			   const char *folder, const char *test)
{
	g_autofree char *dir =
		tests->baseline ? build(tests, tests->baseline, selection, NULL) : NULL;
	g_autofree char *path = dir ? g_build_filename(dir, folder, test, NULL) : NULL;
	g_autofree char *name = g_strdup_printf("%s%s:%s", lab_kselftest.prefix, folder, test);

	if (!path || !g_file_test(path, G_FILE_TEST_IS_REGULAR))
		return FALSE;
	/* Even a test that labctl picked is not passed over for this. */
	lab_tests_add(tests, entry, name,
		      "echo INCONCLUSIVE it builds only without the patch; exit 1",
		      LAB_DEFAULT_TIMEOUT)
		->optional = FALSE;
	return TRUE;
}

/*
 * The tests that the makefile lists. An entry that matches none of them may mean the programs that
 * one of them drives, as mm's run_vmtests.sh does.
 */
static LabStrings *list_tests(const char *dir, const char *folder, const char *glob)
{
	g_autoptr(LabStrings) listed = find_all(FILE_NAME, dir, folder, LAB_TOOLS_LIST);

	LAB_EACH (const char, test, listed)
		if (fnmatch(glob, test, 0) == 0)
			return g_steal_pointer(&listed);
	g_autoptr(LabStrings) programs = find_all(FILE_NAME, dir, folder, LAB_TOOLS_PROGRAMS);

	LAB_EACH (const char, program, programs)
		if (!g_str_equal(glob, "*") && !strchr(program, '.'))
			lab_strings_add_unique(listed, program);
	return g_steal_pointer(&listed);
}

/* Adds the names of all its tests to `known`, and a sentence to `unbuilt` if some are missing. */
static guint add_cases(const LabTests *tests, const LabCase *entry, const Selection *selection,
		       const char *dir, const char *folder, LabStrings *known, LabStrings *unbuilt)
{
	g_autoptr(LabStrings) listed = list_tests(dir, folder, selection->test);
	g_autoptr(LabStrings) errors = find_all("^(.+)$", dir, folder, LAB_TOOLS_ERROR);
	g_autoptr(LabStrings) missing = lab_strings_new();
	g_autoptr(LabStrings) packages = packages_of(selection, folder);
	guint count = 0;

	lab_strings_extend(known, listed);
	LAB_EACH (const char, test, listed) {
		g_autofree char *path = g_build_filename(dir, folder, test, NULL);

		if (fnmatch(selection->test, test, 0) != 0)
			continue;
		if (!g_file_test(path, G_FILE_TEST_IS_REGULAR)) {
			lab_strings_add(missing, test, NULL);
			count += add_broken(tests, entry, selection, folder, test);
			continue;
		}
		add_case(tests, entry, selection, folder, test, builds_networks(packages));
		count++;
	}
	g_autofree char *list = lab_strings_join(missing, ", ");

	if (missing->len || errors->len)
		lab_strings_addf(unbuilt, "Of the selftests of %s, %s did not build (%s).", folder,
				 missing->len ? list : "a part",
				 errors->len ? (char *)errors->pdata[0] : "make gave no reason");
	return count;
}

/* Tests that labctl picked for a change to the kernel proper are the baseline's, which are cached.
 */
static const LabKernelRequest *source_of_tests(const LabTests *tests, const LabCase *entry)
{
	if (!entry->optional || !tests->changes || !tests->baseline)
		return tests->request;
	LAB_EACH (const char, path, tests->changes->touched)
		if (g_str_has_prefix(path, "tools/") || strstr(path, "/uapi/") ||
		    g_str_has_suffix(path, ".tbl"))
			return tests->request;
	return tests->baseline;
}

static gboolean list(const LabTests *tests, const LabCase *entry, const char *name, GError **error)
{
	g_auto(Selection) selection = { 0 };
	g_autoptr(LabStrings) known = lab_strings_new(), unbuilt = lab_strings_new();
	guint count = 0;

	if (!select_folders(tests, entry, name, &selection, error))
		return FALSE;
	g_autofree char *dir = build(tests, source_of_tests(tests, entry), &selection, error);

	if (!dir)
		return FALSE;
	gboolean installed = FALSE;

	LAB_EACH (const LabPair, pair, tests->image->folders)
		installed |= g_str_equal(pair->value, dir);
	if (!installed)
		g_ptr_array_add(tests->image->folders, lab_pair_copy(&(LabPair){ INSTALLED, dir }));
	LAB_EACH (const char, folder, selection.folders)
		count += add_cases(tests, entry, &selection, dir, folder, known, unbuilt);
	if (!count && unbuilt->len)
		return lab_fail(error, LAB_ERROR_INPUT, "%s: there is nothing to run. %s",
				entry->test, (const char *)unbuilt->pdata[0]);
	LAB_EACH (const char, sentence, unbuilt)
		lab_strings_add_unique(tests->build->notices, sentence);
	return count || lab_tests_refuse(entry->test, selection.test, known, error);
}

const LabCollection lab_kselftest = { "kselftest:", configure, list, .in_tree = TRUE };
