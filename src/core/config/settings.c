/* SPDX-License-Identifier: GPL-2.0-or-later */
/* lab.conf, LABCTL_* variables and flags. */
#include "parts.h"

#define SYSTEM_FILE "/etc/labctl/lab.conf"
#define MAX_JOBS 4096
#define MAX_DAYS 36500
#define HOST "host " /* and its name, as a section */
#define ARCH "arch "
#define URI "qemu(\\+\\w+)?://\\S*"

#define AT(member) offsetof(LabEnv, member)

static const LabSetting settings[] = {
	{ "paths", "cache", "LABCTL_CACHE_DIR", LAB_SETTING_PATH, AT(cache_dir), NULL, NULL },
	{ "paths", "state", "LABCTL_STATE_DIR", LAB_SETTING_PATH, AT(state_dir), NULL, NULL },
	{ "paths", "leases", "LABCTL_LEASE_DIR", LAB_SETTING_PATH, AT(lease_dir), NULL, NULL },
	{ "paths", "data", "LABCTL_DATA_DIR", LAB_SETTING_FOLDER, AT(data_dir), NULL, NULL },
	{ "host", "jobs", "LABCTL_JOBS", LAB_SETTING_COUNT, AT(jobs), NULL, NULL },
	{ "host", "memory", "LABCTL_MEMORY", LAB_SETTING_SIZE, AT(memory), NULL, NULL },
	{ "host", "accel", "LABCTL_ACCEL", LAB_SETTING_CHOICE, AT(accel),
	  LAB_ARGV("auto", "kvm", "tcg"), "accelerator" },
	{ "host", "backend", "LABCTL_BACKEND", LAB_SETTING_CHOICE, AT(backend),
	  LAB_ARGV("qemu", "libvirt"), "backend" },
	{ "build", "ccache", "LABCTL_CCACHE", LAB_SETTING_BOOL, AT(ccache), NULL, NULL },
	{ "build", "ccache_remote", "LABCTL_CCACHE_REMOTE", LAB_SETTING_URL, AT(ccache_remote),
	  "https?://[^\\s|]+|/[^\\s|%]+",
	  "an http or https URL, or a folder's whole path without blanks" },
	{ "build", "share", "LABCTL_SHARE", LAB_SETTING_CHOICE, AT(share),
	  LAB_ARGV("off", "read", "write"), "way to share builds" },
	{ "build", "sandbox", "LABCTL_SANDBOX", LAB_SETTING_BOOL, AT(sandbox), NULL, NULL },
	{ "debian", "mirror", "LABCTL_DEBIAN_MIRROR", LAB_SETTING_URL, AT(debian_mirror),
	  LAB_URL_PATTERN "|file:/\\S+", LAB_URL_CURE },
	{ "debian", "suite", "LABCTL_DEBIAN_SUITE", LAB_SETTING_TEXT, AT(debian_suite), CFG_SUITE,
	  "a Debian suite, such as bookworm" },
	{ "host", "cold", "LABCTL_COLD", LAB_SETTING_BOOL, AT(cold), NULL, NULL },
	{ "cache", "limit", "LABCTL_CACHE_LIMIT", LAB_SETTING_DISK_SIZE, AT(cache_limit), NULL,
	  NULL },
	{ 0 },
};

/* The setting after `previous`, or for NULL the first: those above, then those of the services. */
static const LabSetting *next_setting(const LabEnv *env, const LabSetting *previous)
{
	const LabSetting *next = previous ? previous + 1 : settings;

	if (next == &settings[G_N_ELEMENTS(settings) - 1])
		next = env->service_settings;
	return next && next->key ? next : NULL;
}

#define EACH_SETTING(setting, env) \
	for (const LabSetting *setting = NULL; ((setting) = next_setting(env, setting));)

static void *field_of(const LabEnv *env, const LabSetting *setting)
{
	gboolean own = (guintptr)setting - (guintptr)settings < sizeof(settings);

	return G_STRUCT_MEMBER_P(own ? (const void *)env : env->services, setting->offset);
}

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

static const char *read_text(Reader *r, const LabSetting *setting, const Node *node)
{
	if (setting->kind == LAB_SETTING_PATH || setting->kind == LAB_SETTING_FOLDER)
		return read_path(r, node, setting->kind == LAB_SETTING_FOLDER);
	if (setting->kind == LAB_SETTING_CHOICE) {
		const char *const *choices = setting->valid;
		int index = cfg_choice(r, node, setting->what, choices);

		return index >= 0 ? choices[index] : NULL;
	}
	const char *text = cfg_match(r, node, setting->valid, setting->what);

	/* Paths are appended to a URL with a slash of their own. */
	if (text && setting->kind == LAB_SETTING_URL && g_str_has_suffix(text, "/"))
		return cfg_keep(r, g_strndup(text, strlen(text) - 1));
	return text;
}

static void apply(Reader *r, LabEnv *env, const LabSetting *setting, const Node *node)
{
	void *field = field_of(env, setting);

	if (setting->kind == LAB_SETTING_COUNT) {
		cfg_int(r, node, 1, MAX_JOBS, field);
	} else if (setting->kind == LAB_SETTING_DAYS) {
		cfg_int(r, node, 1, MAX_DAYS, field);
	} else if (setting->kind == LAB_SETTING_DISK_SIZE) {
		cfg_size(r, node, LAB_KIB, CFG_MAX_MEMORY, field);
	} else if (setting->kind == LAB_SETTING_SIZE) {
		cfg_size(r, node, CFG_MIN_MEMORY, CFG_MAX_MEMORY, field);
	} else if (setting->kind == LAB_SETTING_BOOL) {
		cfg_bool(r, node, field);
	} else {
		const char *text = read_text(r, setting, node);

		if (text)
			lab_text_set(field, text);
	}
}

/* The keys of a section, or for NULL the sections. */
static LabStrings *list_names(const LabEnv *env, const char *section)
{
	LabStrings *names = lab_strings_new();

	EACH_SETTING (setting, env)
		if (!section || g_str_equal(section, setting->section))
			lab_strings_add_unique(names, section ? setting->key : setting->section);
	return names;
}

static void add_host(Reader *r, LabEnv *env, const Node *heading, const Node *section)
{
	const char *owner = cfg_format(r, "[%s]", heading->text),
		   *name = heading->text + strlen(HOST);
	const Node *map = cfg_map(r, section, owner, LAB_ARGV("uri", "slots"));
	const Node *place = cfg_need(r, map, "uri", owner);
	const char *uri = cfg_match(r, place, URI, "a libvirt URI, such as qemu+ssh://HOST/system");
	gint64 slots = 1;

	cfg_int(r, cfg_get(map, "slots"), 1, MAX_JOBS, &slots);
	if (!cfg_matches("\\w[\\w.-]*", name))
		cfg_problem(r, heading->place,
			    "\"%s\" is not a host's name; use letters, digits, . - and _", name);
	LAB_EACH (const LabHost, other, env->hosts)
		if (g_strcmp0(other->uri, uri) == 0)
			cfg_problem(r, place->place, "the host %s has this URI too; remove one",
				    other->name);
	if (uri)
		lab_env_add_host(env, name, uri, slots);
}

static void apply_file(Reader *r, LabEnv *env, const char *path)
{
	g_autoptr(LabStrings) sections = list_names(env, NULL), known = list_names(env, NULL);
	const Node *root = cfg_ini(r, path);

	for (guint i = 0; root && i < root->keys->len; i++) {
		const Node *heading = root->keys->pdata[i];

		if (g_str_has_prefix(heading->text, HOST)) {
			lab_strings_add(known, heading->text, NULL);
			add_host(r, env, heading, cfg_get(root, heading->text));
		}
	}
	for (gsize i = 0; lab_arch_at(i); i++)
		lab_strings_addf(known, ARCH "%s", lab_arch_at(i)->name);
	root = cfg_map(r, root, "the list of sections", lab_strings_argv(known));
	const char *dir = cfg_enter(r, path);

	LAB_EACH (const char, section, sections) {
		g_autoptr(LabStrings) keys = list_names(env, section);

		cfg_map(r, cfg_get(root, section), cfg_format(r, "[%s]", section),
			lab_strings_argv(keys));
	}
	EACH_SETTING (setting, env)
		apply(r, env, setting, cfg_get(cfg_get(root, setting->section), setting->key));
	for (gsize i = 0; lab_arch_at(i); i++)
		cfg_arch_section(r, env, lab_arch_at(i),
				 cfg_get(root, cfg_format(r, ARCH "%s", lab_arch_at(i)->name)));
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
	EACH_SETTING (setting, env) {
		const char *value = g_getenv(setting->variable);

		if (value && *value)
			apply(r, env, setting, cfg_flag(r, setting->variable, value));
	}
	for (gsize i = 0; lab_arch_at(i); i++)
		cfg_arch_variables(r, env, lab_arch_at(i));
	return cfg_finish(r, error);
}

gboolean lab_config_set(LabEnv *env, const char *key, const char *value, GError **error)
{
	g_autoptr(Reader) r = cfg_reader_new(env, NULL);
	g_autoptr(LabStrings) keys = lab_strings_new();

	EACH_SETTING (setting, env)
		lab_strings_addf(keys, "%s.%s", setting->section, setting->key);
	int index = cfg_choice(r, cfg_flag(r, NULL, key), "setting", lab_strings_argv(keys));

	EACH_SETTING (setting, env)
		if (index-- == 0)
			apply(r, env, setting, cfg_flag(r, key, value));
	return cfg_finish(r, error);
}

static gboolean is_number(const LabSetting *setting)
{
	return setting->kind == LAB_SETTING_COUNT || setting->kind == LAB_SETTING_DAYS ||
	       setting->kind == LAB_SETTING_SIZE || setting->kind == LAB_SETTING_DISK_SIZE;
}

/* Text is escaped as in a URI, as a path need not be UTF-8. */
static void save_text(json_object *saved, const char *key, const char *text)
{
	g_autofree char *escaped = text ? g_uri_escape_string(text, "/:@ ", TRUE) : NULL;

	lab_json_set_text(saved, key, escaped);
}

static void save_arch_setting(void *variable, void *value, void *saved)
{
	save_text(saved, variable, value);
}

static void restore_arch_settings(LabEnv *env, json_object *saved)
{
	if (!json_object_is_type(saved, json_type_object))
		return;
	json_object_object_foreach(saved, variable, value)
		g_hash_table_insert(env->arch_settings, g_strdup(variable),
				    g_uri_unescape_string(json_object_get_string(value), NULL));
}

json_object *lab_config_save_settings(const LabEnv *env)
{
	json_object *saved = json_object_new_object(), *hosts = json_object_new_array();

	EACH_SETTING (setting, env) {
		const void *field = field_of(env, setting);

		if (is_number(setting))
			lab_json_set_int(saved, setting->variable, *(const gint64 *)field);
		else if (setting->kind == LAB_SETTING_BOOL)
			lab_json_set_bool(saved, setting->variable, *(const gboolean *)field);
		else
			save_text(saved, setting->variable, *(char *const *)field);
	}
	LAB_EACH (const LabHost, host, env->hosts) {
		json_object *entry = json_object_new_object();

		lab_json_set_text(entry, "name", host->name);
		lab_json_set_text(entry, "uri", host->uri);
		lab_json_set_int(entry, "slots", host->slots);
		json_object_array_add(hosts, entry);
	}
	lab_json_set(saved, "hosts", hosts);
	lab_json_set(saved, "arches", json_object_new_object());
	g_hash_table_foreach(env->arch_settings, save_arch_setting, lab_json_get(saved, "arches"));
	return saved;
}

void lab_config_restore_settings(LabEnv *env, json_object *saved)
{
	EACH_SETTING (setting, env) {
		void *field = field_of(env, setting);
		g_autofree char *text =
			g_uri_unescape_string(lab_json_get_text(saved, setting->variable), NULL);

		/* An older labd does not know the settings of a newer worker. */
		if (!lab_json_get(saved, setting->variable))
			continue;
		if (is_number(setting))
			*(gint64 *)field = lab_json_get_int(saved, setting->variable);
		else if (setting->kind == LAB_SETTING_BOOL)
			*(gboolean *)field = lab_json_get_bool(saved, setting->variable);
		else
			lab_text_set(field, text);
	}
	restore_arch_settings(env, lab_json_get(saved, "arches"));
	LAB_JSON_EACH (host, lab_json_get(saved, "hosts"))
		lab_env_add_host(env, lab_json_get_text(host, "name"),
				 lab_json_get_text(host, "uri"), lab_json_get_int(host, "slots"));
}
