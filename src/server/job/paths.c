/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Keeps the client's paths from the server, where a file of that name would be another file. */
#include "request.h"

/*
 * Members whose text is only shown, or means something in the guest. Every other one is watched,
 * so a path that the model gains is refused until pack.c learns to send it.
 */
static const char *const plain_members[] = {
	"accept", "cmdline", "collect", "covers",	 "description", "evidence", "ignore",
	"label",  "measure", "name",	"params",	 "run",		"setup",    "spec",
	"why",	  "before",  "after",	"outcome_words", NULL,
};

static const char *const system_folders[] = {
	"/bin", "/sbin", "/lib", "/lib64", "/usr", "/proc", "/sys", NULL,
};
static const char *const users_folders[] = { "/usr/local", "/usr/src", "/lib/modules", NULL };
static const char *const common_places[] = {
	"/",	       "/tmp",	      "/dev/null",  "/dev/zero",      "/dev/random", "/dev/urandom",
	"/dev/stdout", "/dev/stderr", "/dev/stdin", "/dev/hugepages", "/dev/shm",    NULL,
};

const char *job_path_below(const char *path, const char *folder)
{
	gsize length = g_str_equal(folder, "/") ? 0 : strlen(folder);

	if (strncmp(path, folder, length) != 0 || (path[length] && path[length] != '/'))
		return NULL;
	return path + length + (path[length] == '/');
}

gboolean lab_job_path_is_inner(const char *path)
{
	g_autofree char *framed = g_strconcat("/", path ?: "", "/", NULL);

	return !strstr(framed, "//") && !strstr(framed, "/./") && !strstr(framed, "/../");
}

static gboolean is_below_any(const char *path, const char *const *folders)
{
	while (*folders && !job_path_below(path, *folders))
		folders++;
	return *folders != NULL;
}

gboolean job_path_is_private(const char *path)
{
	g_autofree char *place = g_canonicalize_filename(path, "/");

	return *path == '/' && !g_strv_contains(common_places, place) &&
	       (is_below_any(place, users_folders) || !is_below_any(place, system_folders));
}

static gboolean visit_value(const char *key, json_object *value, JobVisit visit, void *data,
			    GError **error)
{
	if (json_object_is_type(value, json_type_string))
		return visit(key, value, data, error);
	LAB_JSON_EACH (item, value)
		if (!visit_value(key, item, visit, data, error))
			return FALSE;
	if (!json_object_is_type(value, json_type_object))
		return TRUE;
	json_object_object_foreach(value, member, inner)
	{
		if (!g_strv_contains(plain_members, member) &&
		    !visit_value(member, inner, visit, data, error))
			return FALSE;
	}
	return TRUE;
}

gboolean job_visit_paths(json_object *groups, JobVisit visit, void *data, GError **error)
{
	return visit_value("groups", groups, visit, data, error);
}

static gboolean refuse_path(const char *key, json_object *string, void *data, GError **error)
{
	const char *text = json_object_get_string(string);
	gboolean ltp = g_str_equal(key, "test") && g_str_has_prefix(text, "ltp:");
	gboolean argument = g_str_equal(key, "flags") || g_str_equal(key, "qemu_args");

	if (argument ? !job_path_is_private(text) :
		       *text != '/' && !ltp && !g_str_has_prefix(text, "file:"))
		return TRUE;
	return lab_fail(error, LAB_ERROR_INPUT,
			"\"%s\" names %s, which a job cannot take to its server; run it without "
			"--server",
			key, text);
}

gboolean job_refuse_paths(json_object *groups, GError **error)
{
	return job_visit_paths(groups, refuse_path, NULL, error);
}

/* A string option may as well be a path in the guest, so only one that exists here counts. */
static gboolean refuse_in_kconfig(const LabStrings *options, GError **error)
{
	LAB_EACH (const char, option, options) {
		g_auto(GStrv) words = g_strsplit_set(option, "=\" ", -1);

		for (char **word = words; *word; word++)
			if (job_path_is_private(*word) && g_file_test(*word, G_FILE_TEST_EXISTS))
				return lab_fail(error, LAB_ERROR_INPUT,
						"%s names a file of this host, which a job cannot "
						"take to its server; add the file by a patch",
						option);
	}
	return TRUE;
}

static gboolean refuse_in_machine(const LabStrings *arguments, GError **error)
{
	LAB_EACH (const char, argument, arguments) {
		g_auto(GStrv) words = g_strsplit_set(argument, "=,:\"", -1);

		for (char **word = words; *word; word++)
			if (**word == '/' ? job_path_is_private(*word) :
					    g_file_test(*word, G_FILE_TEST_IS_REGULAR))
				return lab_fail(
					error, LAB_ERROR_INPUT,
					"the machine's \"%s\" names the file %s, which a job "
					"cannot take to its server; run it without --server",
					argument, *word);
	}
	return TRUE;
}

gboolean job_refuse_hidden_paths(const LabScenario *scenario, GError **error)
{
	g_autoptr(LabStrings) options = lab_strings_new(), arguments = lab_strings_new();

	lab_strings_extend(options, scenario->config->options);
	LAB_EACH (const LabSide, side, scenario->sides)
		lab_strings_extend(options, side->config->options);
	LAB_EACH (const LabCase, spec, scenario->cases) {
		lab_strings_extend(options, spec->profile->options);
		lab_strings_extend(arguments, spec->machine->qemu_args);
		lab_strings_extend(arguments, spec->machine->options);
		LAB_EACH (const LabDevice, device, spec->machine->devices)
			lab_strings_extend(arguments, device->properties);
	}
	return refuse_in_kconfig(options, error) && refuse_in_machine(arguments, error);
}
