/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds scenarios: one by name, all that are shipped, or those of a suite. */
#include "parts.h"

#define SCENARIO_FILE "/scenario.yaml"

LAB_RECORD_DEFINE(LabSuite, lab_suite, LAB_FIELD(LabSuite, name), LAB_FIELD(LabSuite, description),
		  LAB_FIELD(LabSuite, scenarios), LAB_FIELD(LabSuite, always),
		  LAB_FIELD(LabSuite, test_profile));

/* What lies at `name` comes before a shipped scenario of that name. */
static const char *find_scenario(Reader *r, const Node *node)
{
	const char *name = cfg_text(r, node);

	if (!name)
		return NULL;
	const char *path = cfg_path(r, name);
	const char *shipped = cfg_data_find(r, "scenarios", name, SCENARIO_FILE);
	gboolean folder = g_file_test(path, G_FILE_TEST_IS_DIR);

	/* An executable of a shipped scenario's name is its reproducer, built by hand. */
	if (!folder && g_file_test(path, G_FILE_TEST_EXISTS) &&
	    !(shipped && g_file_test(path, G_FILE_TEST_IS_EXECUTABLE)))
		return name;
	for (const char *const *file = LAB_ARGV("scenario.yaml", "scenario.yml"); *file; file++)
		if (g_file_test(cfg_format(r, "%s/%s", path, *file), G_FILE_TEST_EXISTS))
			return cfg_keep(r, g_build_filename(name, *file, NULL));
	if (shipped)
		return shipped;
	if (folder)
		cfg_problem(r, node->place, "%s has no scenario.yaml; `labctl init` writes one",
			    path);
	else if (strpbrk(name, "/."))
		cfg_file(r, node, FALSE);
	else
		cfg_problem(r, node->place, "\"%s\" is neither a file nor a shipped scenario; %s",
			    name, cfg_data_hint(r, "scenarios", name, SCENARIO_FILE));
	return NULL;
}

char *lab_config_find_scenario(const LabEnv *env, const char *name, GError **error)
{
	g_autoptr(Reader) r = cfg_reader_new(env, NULL);
	const char *path = find_scenario(r, cfg_flag(r, NULL, name));

	if (!cfg_finish(r, error))
		return NULL;
	return g_strdup(*path == '~' ? cfg_path(r, path) : path);
}

LabStrings *lab_config_shipped_scenarios(const LabEnv *env, GError **error)
{
	g_autoptr(Reader) r = cfg_reader_new(env, NULL);
	g_autoptr(LabStrings) names =
		lab_dir_list(cfg_format(r, "%s/scenarios", env->data_dir), error);

	if (!names)
		return NULL;
	LabStrings *paths = lab_strings_new();

	LAB_EACH (const char, name, names)
		lab_strings_add(paths, cfg_data_find(r, "scenarios", name, SCENARIO_FILE), NULL);
	return paths;
}

static void add_scenarios(Reader *r, const Node *node, LabStrings *paths)
{
	const GPtrArray *names = cfg_list(r, cfg_words(r, node));

	LAB_EACH (const Node, name, names) {
		const char *path = find_scenario(r, name);

		if (path)
			lab_strings_add_unique(paths, cfg_path(r, path));
	}
}

/* A shipped one's name, or else the file's whole path. */
static const char *read_profile(Reader *r, const Node *node)
{
	const char *path = node ? cfg_data_file(r, node, "profile", "kernels", ".profile") : NULL;

	return path && !strpbrk(node->text, "/.") ? node->text : path;
}

static void read_suite(Reader *r, const char *path, LabSuite *suite)
{
	const Node *section = cfg_ini_section(
		r, path, "suite", LAB_ARGV("description", "scenarios", "always", "test_profile"));

	cfg_enter(r, path);
	suite->name = g_strdup(cfg_stem(r, path));
	suite->description = g_strdup(cfg_line(r, cfg_get(section, "description")));
	add_scenarios(r, cfg_get(section, "scenarios"), suite->scenarios);
	add_scenarios(r, cfg_get(section, "always"), suite->always);
	suite->test_profile = g_strdup(read_profile(r, cfg_get(section, "test_profile")));
	LAB_EACH (const char, always, suite->always)
		lab_strings_add_unique(suite->scenarios, always);
	if (section && !r->faults && !suite->scenarios->len)
		cfg_problem(r, section->place, "the suite is empty; add scenarios = NAME...");
}

LabSuite *lab_config_suite(const LabEnv *env, const char *name, GError **error)
{
	g_autoptr(Reader) r = cfg_reader_new(env, NULL);
	g_autoptr(LabSuite) suite = lab_suite_new();
	const char *path =
		cfg_data_file(r, cfg_flag(r, NULL, name), "suite", "lab/suites", ".suite");

	if (path)
		read_suite(r, path, suite);
	return cfg_finish(r, error) ? g_steal_pointer(&suite) : NULL;
}
