/* SPDX-License-Identifier: GPL-2.0-or-later */
/* `tests:`, whose entries name tests of the kernel's tree, of LTP or of stress-ng. */
#include "parts.h"

#define GLOB "[\\w*?][\\w.+*?-]*"
#define KSELFTEST "kselftest:" GLOB "(/" GLOB ")*(:" GLOB ")?"
#define KUNIT "kunit:[^\\[\\]\\n]+"
#define STRESS_NG "stress-ng:" GLOB "(:ext4)?"
#define LTP "ltp:[^\\[\\]\\n]+:\\w[\\w.-]*(/" GLOB ")?"

gboolean lab_config_is_test(const char *entry)
{
	return lab_text_has("\\A(?:" KSELFTEST "|" KUNIT "|" STRESS_NG ")\\z", entry);
}

const char *cfg_test(Reader *r, const Node *node)
{
	const char *text = cfg_match(r, node, KSELFTEST "|" KUNIT "|" STRESS_NG "|" LTP,
				     "a test; write kselftest:COLLECTION[:TEST], kunit:SUITE, "
				     "stress-ng:STRESSOR[:ext4] or ltp:FOLDER:RUNTEST[/TEST]");

	if (!text || !g_str_has_prefix(text, "ltp:"))
		return text;
	const char *start = text + strlen("ltp:"), *tests = strrchr(text, ':');
	const char *folder = cfg_path(r, cfg_keep(r, g_strndup(start, (gsize)(tests - start))));

	if (g_file_test(cfg_format(r, "%s/runtest", folder), G_FILE_TEST_IS_DIR))
		return cfg_format(r, "ltp:%s%s", folder, tests);
	cfg_problem(r, node->place,
		    "%s has no runtest folder; name the place that LTP's `make install` filled",
		    folder);
	return NULL;
}

const Node *cfg_test_machine(Reader *r, Place place)
{
	Node *machine = cfg_node(r, NODE_MAP, place);

	cfg_append(machine, cfg_node_text(r, place, "cpus"), cfg_node_text(r, place, "2"));
	cfg_append(machine, cfg_node_text(r, place, "memory"), cfg_node_text(r, place, "1G"));
	return machine;
}
