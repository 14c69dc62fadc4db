/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A collection brings its options. Where that means a whole new kernel, it is too dear for a test
 * that only happens to pass by the change.
 */
#include "index.h"

#define MANY_OPTIONS 20

/* An option that one of these tests has nearly every file compiled again. */
static const char *const central_headers[] = {
	"include/linux/mm_types.h",   "include/linux/mmzone.h",
	"include/linux/module.h",     "include/linux/printk.h",
	"include/linux/sched.h",      "include/linux/sched/cpufreq.h",
	"include/linux/sched/user.h", "arch/x86/include/asm/hardirq.h",
};

static gboolean share_a_word(const char *one, const char *other)
{
	g_auto(GStrv) words = g_strsplit_set(one, ":/", -1),
		      others = g_strsplit_set(other, ":/", -1);

	for (char **word = words + 1; *word; word++)
		if (g_strv_contains((const char *const *)others, *word))
			return TRUE;
	return FALSE;
}

static gboolean touches_network(const LabChoiceRequest *request)
{
	LAB_EACH (const char, path, request->paths)
		if (lab_text_has("(\\A|/)net/", path))
			return TRUE;
	return FALSE;
}

static LabStrings *find_in(const LabChoiceRequest *request, const char *path, const char *pattern)
{
	g_autofree char *text = request->read ? request->read(path, request->data) : NULL;

	return lab_text_find_all(pattern, text ?: "");
}

/* The names of those that the profile lacks. */
static LabStrings *new_options(const LabChoiceRequest *request, const char *folder)
{
	g_autofree char *path = g_strconcat(SELFTESTS, folder, "/config", NULL);
	g_autoptr(LabStrings) all = find_in(request, path, "^(CONFIG_\\w+)=[ym]");
	LabStrings *lacking = lab_strings_new();

	LAB_EACH (const char, name, all) {
		g_autofree char *built_in = g_strconcat(name, "=y", NULL);

		if (!lab_strings_contain(request->profile->options, built_in))
			lab_strings_add(lacking, name, NULL);
	}
	return lacking;
}

static gboolean any_is_central(const LabChoiceRequest *request, const LabStrings *options)
{
	for (gsize i = 0; options->len && i < G_N_ELEMENTS(central_headers); i++) {
		g_autoptr(LabStrings) tested =
			find_in(request, central_headers[i], "\\b(CONFIG_\\w+)");

		LAB_EACH (const char, name, options)
			if (lab_strings_contain(tested, name))
				return TRUE;
	}
	return FALSE;
}

gboolean choice_is_too_far(const LabChoiceRequest *request, const GPtrArray *ties,
			   const char *collection)
{
	const char *colon = strchr(collection, ':');

	if (!colon)
		return FALSE;
	LAB_EACH (const Tie, tie, ties)
		if (share_a_word(collection, tie->test))
			return FALSE;
	/* These also get the network options of a defconfig. */
	if (share_a_word(collection, "net"))
		return !touches_network(request);
	g_autoptr(LabStrings) options = new_options(request, colon + 1);

	return options->len > MANY_OPTIONS || any_is_central(request, options);
}
