/* SPDX-License-Identifier: GPL-2.0-or-later */
/* lab.conf, LABCTL_* variables and flags. */
#include "parts.h"

#define SYSTEM_FILE "/etc/labctl/lab.conf"
#define MAX_JOBS 4096
#define URL "https?://[^/\\s]+(/\\S*)?"
#define URL_CURE "a URL; start it with https://"

typedef enum {
	SETTING_PATH,
	SETTING_FOLDER, /* one that exists */
	SETTING_COUNT,
	SETTING_SIZE,
	SETTING_BOOL,
	SETTING_CHOICE,
	SETTING_TEXT,
	SETTING_URL,
} SettingKind;

typedef struct {
	const char *section;
	const char *key;
	const char *variable;
	SettingKind kind;
	gsize offset;
	const void *valid; /* the choices, or a pattern */
	const char *what;
} Setting;

#define AT(member) offsetof(LabEnv, member)

static const Setting settings[] = {
	{ "paths", "cache", "LABCTL_CACHE_DIR", SETTING_PATH, AT(cache_dir), NULL, NULL },
	{ "paths", "state", "LABCTL_STATE_DIR", SETTING_PATH, AT(state_dir), NULL, NULL },
	{ "paths", "leases", "LABCTL_LEASE_DIR", SETTING_PATH, AT(lease_dir), NULL, NULL },
	{ "paths", "data", "LABCTL_DATA_DIR", SETTING_FOLDER, AT(data_dir), NULL, NULL },
	{ "host", "jobs", "LABCTL_JOBS", SETTING_COUNT, AT(jobs), NULL, NULL },
	{ "host", "memory", "LABCTL_MEMORY", SETTING_SIZE, AT(memory), NULL, NULL },
	{ "host", "accel", "LABCTL_ACCEL", SETTING_CHOICE, AT(accel),
	  LAB_ARGV("auto", "kvm", "tcg"), "accelerator" },
	{ "host", "backend", "LABCTL_BACKEND", SETTING_CHOICE, AT(backend), LAB_ARGV("qemu"),
	  "backend" },
	{ "build", "ccache", "LABCTL_CCACHE", SETTING_BOOL, AT(ccache), NULL, NULL },
	{ "build", "sandbox", "LABCTL_SANDBOX", SETTING_BOOL, AT(sandbox), NULL, NULL },
	{ "debian", "mirror", "LABCTL_DEBIAN_MIRROR", SETTING_URL, AT(debian_mirror),
	  URL "|file:/\\S+", URL_CURE },
	{ "debian", "suite", "LABCTL_DEBIAN_SUITE", SETTING_TEXT, AT(debian_suite), CFG_SUITE,
	  "a Debian suite, such as bookworm" },
	{ "lore", "url", "LABCTL_LORE_URL", SETTING_URL, AT(lore_url), URL, URL_CURE },
	{ "kcidb", "url", "LABCTL_KCIDB_URL", SETTING_URL, AT(kcidb_url), URL, URL_CURE },
	{ "kcidb", "token_file", "LABCTL_KCIDB_TOKEN_FILE", SETTING_PATH, AT(kcidb_token_file),
	  NULL, NULL },
	{ "kcidb", "origin", "LABCTL_KCIDB_ORIGIN", SETTING_TEXT, AT(kcidb_origin), "[a-z0-9_]+",
	  "an origin; use lower-case letters, digits and _" },
	{ 0 },
};

static const char *read_path(Reader *r, const Node *node, gboolean folder)
{
	const char *text = cfg_text(r, node);
	const char *path = text ? cfg_path(r, text) : NULL;

	if (text && *text == '$')
		cfg_problem(r, node->place,
			    "variables are not expanded; write the path, or use ~/");
	else if (path && folder && !g_file_test(path, G_FILE_TEST_IS_DIR))
		cfg_problem(r, node->place, "%s is not a folder; name one that exists", path);
	else
		return path;
	return NULL;
}

static const char *read_text(Reader *r, const Setting *setting, const Node *node)
{
	if (setting->kind == SETTING_PATH || setting->kind == SETTING_FOLDER)
		return read_path(r, node, setting->kind == SETTING_FOLDER);
	if (setting->kind == SETTING_CHOICE) {
		const char *const *choices = setting->valid;
		int index = cfg_choice(r, node, setting->what, choices);

		return index >= 0 ? choices[index] : NULL;
	}
	const char *text = cfg_match(r, node, setting->valid, setting->what);

	/* Paths are appended to a URL with a slash of their own. */
	if (text && setting->kind == SETTING_URL && g_str_has_suffix(text, "/"))
		return cfg_keep(r, g_strndup(text, strlen(text) - 1));
	return text;
}

static void apply(Reader *r, LabEnv *env, const Setting *setting, const Node *node)
{
	void *field = G_STRUCT_MEMBER_P(env, setting->offset);

	if (setting->kind == SETTING_COUNT) {
		cfg_int(r, node, 1, MAX_JOBS, field);
	} else if (setting->kind == SETTING_SIZE) {
		cfg_size(r, node, CFG_MIN_MEMORY, CFG_MAX_MEMORY, field);
	} else if (setting->kind == SETTING_BOOL) {
		cfg_bool(r, node, field);
	} else {
		const char *text = read_text(r, setting, node);

		if (text)
			lab_text_set(field, text);
	}
}

/* The keys of a section, or for NULL the sections. */
static LabStrings *list_names(const char *section)
{
	LabStrings *names = lab_strings_new();

	for (const Setting *setting = settings; setting->key; setting++)
		if (!section || g_str_equal(section, setting->section))
			lab_strings_add_unique(names, section ? setting->key : setting->section);
	return names;
}

static void apply_file(Reader *r, LabEnv *env, const char *path)
{
	g_autoptr(LabStrings) sections = list_names(NULL);
	const Node *root =
		cfg_map(r, cfg_ini(r, path), "the list of sections", lab_strings_argv(sections));
	const char *dir = cfg_enter(r, path);

	LAB_EACH (const char, section, sections) {
		g_autoptr(LabStrings) keys = list_names(section);

		cfg_map(r, cfg_get(root, section), cfg_format(r, "[%s]", section),
			lab_strings_argv(keys));
	}
	for (const Setting *setting = settings; setting->key; setting++)
		apply(r, env, setting, cfg_get(cfg_get(root, setting->section), setting->key));
	r->dir = dir;
}

char *lab_config_find_settings(void)
{
	g_autofree char *user =
		g_build_filename(g_get_user_config_dir(), "labctl", "lab.conf", NULL);

	for (const char *const *path = LAB_ARGV("lab.conf", user, SYSTEM_FILE); *path; path++)
		if (g_file_test(*path, G_FILE_TEST_EXISTS))
			return g_strdup(*path);
	return NULL;
}

gboolean lab_config_load_settings(LabEnv *env, const char *path, GError **error)
{
	g_autoptr(Reader) r = cfg_reader_new(env, NULL);
	g_autofree char *file = path ? g_strdup(path) : lab_config_find_settings();

	if (file)
		apply_file(r, env, file);
	for (const Setting *setting = settings; setting->key; setting++) {
		const char *value = g_getenv(setting->variable);

		if (value && *value)
			apply(r, env, setting, cfg_flag(r, setting->variable, value));
	}
	return cfg_finish(r, error);
}

gboolean lab_config_set(LabEnv *env, const char *key, const char *value, GError **error)
{
	g_autoptr(Reader) r = cfg_reader_new(env, NULL);
	g_autoptr(LabStrings) keys = lab_strings_new();

	for (const Setting *setting = settings; setting->key; setting++)
		lab_strings_addf(keys, "%s.%s", setting->section, setting->key);
	int index = cfg_choice(r, cfg_flag(r, NULL, key), "setting", lab_strings_argv(keys));

	if (index >= 0)
		apply(r, env, &settings[index], cfg_flag(r, key, value));
	return cfg_finish(r, error);
}
