/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The scenario that runs the chosen tests. */
#include "index.h"

#define FEW_COLLECTIONS 6 /* more, with their modules, may not fit into a KASAN guest of 1G */

/* Its cases all have one machine, and so start from one saved state. */
static const char outline[] =
	"{'name': '" LAB_PICKED_TESTS "', 'kernels': {}, 'trials': 1, 'budget': 10,"
	" 'description': 'The tests that bear on the change.', 'timeout': '30s',"
	" 'machine': {'cpus': 2, 'memory': '1G', 'cmdline': '" LAB_KUNIT_WAITS "'},"
	" 'cases': [{'name': 'boot', 'run': 'true'}]}";

static guint count_collections(const LabStrings *tests)
{
	g_autoptr(LabStrings) collections = lab_strings_new();

	LAB_EACH (const char, test, tests) {
		g_autofree char *name = lab_text_match("\\Akselftest:([^:]*)", test);

		if (name)
			lab_strings_add_unique(collections, name);
	}
	return collections->len;
}

json_object *lab_choice_document(const GPtrArray *choices, const char *profile, const char *arch)
{
	json_object *document = json_tokener_parse(outline);
	g_autoptr(LabStrings) tests = lab_strings_new();

	LAB_EACH (const LabChoice, choice, choices)
		if (choice->chosen && lab_config_is_test(choice->test))
			lab_strings_add_unique(tests, choice->test);
	lab_json_set_text(document, "arch", arch);
	lab_json_set_text(lab_json_get(document, "kernels"), "profile", profile);
	if (count_collections(tests) > FEW_COLLECTIONS)
		lab_json_set_text(lab_json_get(document, "machine"), "memory", "2G");
	if (tests->len)
		lab_json_set(document, "tests", lab_json_strings(tests));
	return document;
}

void lab_choice_make_optional(LabScenario *scenario)
{
	LAB_EACH (LabCase, spec, scenario->cases)
		spec->optional = spec->test != NULL;
}
