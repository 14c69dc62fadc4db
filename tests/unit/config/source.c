/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The forms of KERNEL, and the lab's data files. */
#include "support.h"

#define SUM "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"

/* The spec, then its kind, location, and one more member with its value. */
/* clang-format off */
static const char *const forms[][5] = {
	{ "tree", "'tree'", "'./tree'", "ref", "null" },
	{ "~/tree/", "'tree'", "'./tree'", "ref", "null" },
	{ "at@sign", "'tree'", "'./at@sign'", "ref", "null" },
	{ "at@sign@mm/new@{1}", "'tree'", "'./at@sign'", "ref", "'mm/new@{1}'" },
	{ "bare.git", "'tree'", "'./bare.git'", "ref", "'HEAD'" },
	{ "tree/../bzImage", "'file'", "'./bzImage'", "ref", "null" },
	{ "https://example.org/l.git@mm/new", "'git'", "'https://example.org/l.git'", "ref", "'mm/new'" },
	{ "git://example.org/l@v6.1", "'git'", "'git://example.org/l'", "ref", "'v6.1'" },
	{ "ssh://git@example.org/l@v6.1", "'git'", "'ssh://git@example.org/l'", "ref", "'v6.1'" },
	{ "git@example.org:a/l.git@v6.1", "'git'", "'git@example.org:a/l.git'", "ref", "'v6.1'" },
	{ "file:///srv/l@v6.1", "'git'", "'file:///srv/l'", "ref", "'v6.1'" },
	{ "https://example.org/a@b/l.tar.xz", "'url'", "'https://example.org/a@b/l.tar.xz'", "sha256", "null" },
	{ "https://example.org/Image#sha256=" SUM, "'url'", "'https://example.org/Image'", "sha256", "'" SUM "'" },
	{ "debian:linux-source-6.1", "'debian'", "'linux-source-6.1'", "version", "null" },
	{ "debian:pkg=6.1-1~bpo+1", "'debian'", "'pkg'", "version", "'6.1-1~bpo+1'" },
	{ "debian:pkg/trixie-backports", "'debian'", "'pkg'", "suites", "['trixie-backports']" },
};

static const char *const refused[][2] = {
	{ "", "missing" },
	{ "debain", "did you mean \"debian\"?" },
	{ "empty", "neither a kernel tree nor a git repository" },
	{ "tree@v1", "not the top of a git repository" },
	{ "at@sign@--help", "not a git ref" },
	{ "at@sign@", "not a git ref" },
	{ "gone/linux", "there is no kernel at" },
	{ "git@example.org:l.git", "has no ref" },
	{ "https://example.org/l.git", "has no ref" },
	{ "https://example.org/l.tar#sha256=12", "not a checksum" },
	{ "ftp://example.org/l.tar", "not a URL that labctl takes" },
	{ "debian:", "names no package" },
	{ "linux-6.1", "both a tree here and a kernel's name" },
};
/* clang-format on */

static json_object *resolve(const char *spec)
{
	g_autoptr(LabEnv) env = lab_env_new();
	g_autoptr(GError) error = NULL;
	g_autoptr(LabSource) source = lab_config_source(env, spec, ".", &error);

	g_assert_no_error(error);
	g_assert_cmpstr(source->spec, ==, spec);
	return lab_record_to_json(&lab_source_type, source);
}

static void forms_are_told_apart(void)
{
	g_autoptr(LabEnv) env = lab_env_new();

	for (const char *const *path =
		     LAB_ARGV("at@sign/.git", "bare.git/HEAD", "bare.git/objects/x", "bzImage",
			      "empty/x", "linux-6.1/Kconfig", "linux-6.1/Makefile");
	     *path; path++)
		put(*path, "");
	for (gsize i = 0; i < G_N_ELEMENTS(forms); i++) {
		g_autoptr(json_object) json = resolve(forms[i][0]);

		assert_member(json, "kind", forms[i][1]);
		assert_member(json, "location", forms[i][2]);
		assert_member(json, forms[i][3], forms[i][4]);
	}
	for (gsize i = 0; i < G_N_ELEMENTS(refused); i++) {
		g_autoptr(GError) error = NULL;

		g_assert_null(lab_config_source(env, refused[i][0], NULL, &error));
		g_assert_error(error, LAB_ERROR, LAB_ERROR_INPUT);
		assert_contains(error->message, refused[i][1]);
	}
	g_assert_true(lab_remove("linux-6.1", NULL));
}

static void a_name_lists_its_pin_first_and_a_fallback_last(void)
{
	for (const char *const *name =
		     LAB_ARGV("linux-5.10", "linux-6.1", "linux-6.12", "linux-7.2", "linux-7.3");
	     *name; name++) {
		g_autoptr(json_object) json = resolve(*name);
		json_object *pin = json_object_array_get_idx(lab_json_get(json, "origins"), 0);

		assert_member(json, "kind", "'named'");
		g_assert_true(g_str_has_prefix(lab_json_get_text(pin, "version"),
					       *name + strlen("linux-")));
		assert_member(json, "origins.0.fallback", "false");
		assert_member(json, "origins.1.kind", "'url'");
		assert_member(json, "origins.2.version", "null");
		assert_member(json, "origins.2.fallback", "true");
	}
}

static void profiles_join_their_fragments(void)
{
	g_autoptr(LabEnv) env = lab_env_new();
	const LabArch *arch = lab_arch_find("arm64");

	put("p/my.profile", "[profile]\nfragments = {arch}, \\\n  ../own.config\n");
	g_autoptr(LabProfile) debug = lab_config_profile(env, "debug", NULL, arch, NULL);
	g_autoptr(LabProfile) own = lab_config_profile(env, "my.profile", "p", arch, NULL);

	g_assert_true(debug->debug);
	g_assert_cmpfloat(debug->timeout_scale, ==, 4);
	g_assert_true(lab_strings_contain(debug->options, "CONFIG_KASAN=y"));
	g_assert_true(lab_strings_contain(debug->options, "CONFIG_ARM_SMMU_V3=y"));
	g_assert_false(lab_strings_contain(debug->options, "CONFIG_PVH=y"));
	g_assert_cmpfloat(own->timeout_scale, ==, 1);
	g_assert_cmpstr(own->options->pdata[own->options->len - 1], ==, "CONFIG_E=n");
}

static void suites_name_scenarios(void)
{
	g_autoptr(LabEnv) env = lab_env_new();
	g_autoptr(GError) error = NULL;
	g_autofree char *data = g_canonicalize_filename("data", NULL);

	lab_text_set(&env->data_dir, data);
	put("data/scenarios/one/scenario.yaml", "");
	put("data/scenarios/two/scenario.yaml", "");
	put("data/lab/suites/own.yaml", "");
	put("data/lab/suites/s.suite", "[suite]\nscenarios = two own.yaml\nalways = one\n");
	put("data/lab/suites/bad.suite", "[suite]\nscenarios = one, tow\n");
	g_autoptr(LabSuite) suite = lab_config_suite(env, "s", NULL);
	g_autoptr(LabStrings) shipped = lab_config_shipped_scenarios(env, NULL);
	g_autoptr(json_object) json = lab_record_to_json(&lab_suite_type, suite);

	assert_member(json, "scenarios.1", "'./data/lab/suites/own.yaml'");
	assert_member(json, "scenarios.2", "'./data/scenarios/one/scenario.yaml'");
	assert_member(json, "always", "['./data/scenarios/one/scenario.yaml']");
	g_assert_cmpuint(shipped->len, ==, 2);
	g_assert_null(lab_config_suite(env, "bad", &error));
	assert_contains(error->message, "bad.suite:2:18: \"tow\"");
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/source/forms", forms_are_told_apart);
	g_test_add_func("/source/named", a_name_lists_its_pin_first_and_a_fallback_last);
	g_test_add_func("/source/profiles", profiles_join_their_fragments);
	g_test_add_func("/source/suites", suites_name_scenarios);
	return run_in_scratch();
}
