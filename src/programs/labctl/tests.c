/* SPDX-License-Identifier: GPL-2.0-or-later */
/* labctl tests: the kernel's own tests that reach some code, and the index behind that. */
#include "cli.h"

#include "lab/change.h"
#include "lab/choice.h"

#define TEXT_LIMIT (16 * LAB_MIB)

static char *read_from_tree(const char *path, void *tree)
{
	g_autofree char *file = g_build_filename(tree, path, NULL);

	return lab_file_read(file, TEXT_LIMIT, NULL, NULL);
}

/* The top of the kernel tree that holds `folder`, or NULL. */
static char *find_tree(const char *folder)
{
	g_autofree char *top = g_canonicalize_filename(folder, NULL);

	for (char *end = strchr(top, '\0'); end && end > top; end = strrchr(top, '/')) {
		*end = '\0';
		g_autofree char *mark = g_build_filename(top, "MAINTAINERS", NULL);

		if (g_file_test(mark, G_FILE_TEST_EXISTS))
			return g_steal_pointer(&top);
	}
	return NULL;
}

/* A file that exists is named from the top of its tree. */
static char *name_in_tree(const char *tree, const char *name)
{
	g_autofree char *path = g_canonicalize_filename(name, NULL);
	gboolean inside = tree && g_str_has_prefix(path, tree) && path[strlen(tree)] == '/' &&
			  g_file_test(path, G_FILE_TEST_EXISTS);

	return g_strdup(inside ? path + strlen(tree) + 1 : name);
}

static void print_choices(const Cli *cli, const GPtrArray *choices)
{
	g_autoptr(json_object) document = json_object_new_object();
	json_object *tests = json_object_new_array();
	int width = 0;

	lab_json_set(document, "tests", tests);
	LAB_EACH (const LabChoice, choice, choices) {
		json_object_array_add(tests, lab_record_to_json(&lab_choice_type, choice));
		width = MAX(width, (int)strlen(choice->test));
	}
	if (cli->json)
		cli_print_json(document);
	else
		LAB_EACH (const LabChoice, choice, choices)
			cli_print("%-*s %4.0f s  %s\n", width, choice->test, choice->seconds,
				  choice->why);
}

/* The one on which `check` would run them. */
static LabProfile *stock_profile(const LabEnv *env, GError **error)
{
	g_autoptr(LabSuite) suite = lab_config_suite(env, LAB_STOCK_SUITE, error);

	return suite ? lab_config_profile(env, suite->test_profile ?: "general", NULL,
					  lab_arch_host() ?: lab_arch_at(0), error) :
		       NULL;
}

static int show_tests(const Cli *cli, const char *folder, GError **error)
{
	g_autoptr(LabTestIndex) index = lab_test_index_open(cli->env, error);
	g_autoptr(LabProfile) profile = index ? stock_profile(cli->env, error) : NULL;
	g_autoptr(LabStrings) paths = lab_strings_new();
	g_autoptr(GPtrArray) functions = lab_pair_list();
	g_autofree char *tree = find_tree(folder ?: ".");

	if (!profile)
		return CLI_FAILED;
	if (folder && !tree) {
		lab_fail(error, LAB_ERROR_INPUT,
			 "--tree: %s is no kernel tree, as it has no MAINTAINERS", folder);
		return CLI_FAILED;
	}
	LAB_EACH (const char, argument, cli->args) {
		g_autofree char *name = name_in_tree(tree, argument);

		if (lab_test_index_find(index, name, paths, functions))
			continue;
		lab_note(cli->env, "No test is known to run %s", name);
		if (strchr(name, '/'))
			lab_strings_add_unique(paths, name);
	}
	LabChoiceRequest request = { paths, functions,		tree ? read_from_tree : NULL,
				     tree,  .profile = profile, .jobs = cli->env->jobs };
	g_autoptr(GPtrArray) choices = lab_choose_tests(index, &request);

	print_choices(cli, choices);
	return choices->len ? LAB_EXIT_PASS : LAB_EXIT_INCONCLUSIVE;
}

static int make_index(const Cli *cli, const char *file, GError **error)
{
	g_autoptr(GPtrArray) runs =
		g_ptr_array_new_with_free_func((GDestroyNotify)lab_run_result_free);

	LAB_EACH (const char, name, cli->args) {
		g_autofree char *dir = lab_runfolder_find(cli->env, name, error);
		LabRunResult *run = dir ? lab_judge_run(dir, error) : NULL;

		if (!run)
			return CLI_FAILED;
		g_ptr_array_add(runs, run);
	}
	return lab_test_index_make(runs, file, error) ? 0 : CLI_FAILED;
}

int cli_tests(Cli *cli, GError **error)
{
	g_autofree char *tree = NULL, *index = NULL;
	const GOptionEntry options[] = {
		CLI_TEXT("tree", 0, &tree, "The kernel's tree, if not this folder's", "DIR"),
		CLI_TEXT("make-index", 0, &index, "Write an index of the runs that are named",
			 "FILE"),
		G_OPTION_ENTRY_NULL,
	};

	if (!cli_parse(cli, options, 1, -1, error))
		return CLI_FAILED;
	return index ? make_index(cli, index, error) : show_tests(cli, tree, error);
}
