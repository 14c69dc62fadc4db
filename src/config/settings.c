/* SPDX-License-Identifier: GPL-2.0-or-later */
/* lab.conf, LABCTL_* variables and flags. */
#include "parts.h"

#define SYSTEM_FILE "/etc/labctl/lab.conf"
#define MAX_JOBS 4096
#define MAX_DAYS 36500
#define HOST "host " /* and its name, as a section */
#define URI "qemu(\\+\\w+)?://\\S*"
#define URL "https?://[^/\\s]+(/\\S*)?"
#define URL_CURE "a URL; start it with https://"

typedef enum {
	SETTING_PATH,
	SETTING_FOLDER, /* one that exists */
	SETTING_COUNT,
	SETTING_DAYS,
	SETTING_SIZE,
	SETTING_DISK_SIZE,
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
	{ "host", "backend", "LABCTL_BACKEND", SETTING_CHOICE, AT(backend),
	  LAB_ARGV("qemu", "libvirt"), "backend" },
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
	{ "host", "cold", "LABCTL_COLD", SETTING_BOOL, AT(cold), NULL, NULL },
	{ "cache", "limit", "LABCTL_CACHE_LIMIT", SETTING_DISK_SIZE, AT(cache_limit), NULL, NULL },
	{ "client", "server", "LABCTL_SERVER", SETTING_TEXT, AT(client.server), "\\S.*",
	  "a server" },
	{ "client", "token_file", "LABCTL_TOKEN_FILE", SETTING_PATH, AT(client.token_file), NULL,
	  NULL },
	{ "client", "ca_file", "LABCTL_CA_FILE", SETTING_PATH, AT(client.ca_file), NULL, NULL },
	{ "labd", "socket", "LABCTL_LABD_SOCKET", SETTING_PATH, AT(daemon.socket), NULL, NULL },
	{ "labd", "socket_group", "LABCTL_LABD_SOCKET_GROUP", SETTING_TEXT, AT(daemon.socket_group),
	  "\\S.*", "a group" },
	{ "labd", "listen", "LABCTL_LABD_LISTEN", SETTING_TEXT, AT(daemon.listen), "\\S+:[0-9]+",
	  "an address and a port, such as 127.0.0.1:8750" },
	{ "labd", "token_file", "LABCTL_LABD_TOKEN_FILE", SETTING_PATH, AT(daemon.token_file), NULL,
	  NULL },
	{ "labd", "tls_certificate", "LABCTL_LABD_TLS_CERTIFICATE", SETTING_PATH,
	  AT(daemon.tls_certificate), NULL, NULL },
	{ "labd", "tls_key", "LABCTL_LABD_TLS_KEY", SETTING_PATH, AT(daemon.tls_key), NULL, NULL },
	{ "labd", "url", "LABCTL_LABD_URL", SETTING_URL, AT(daemon.url), URL, URL_CURE },
	{ "labd", "workers", "LABCTL_LABD_WORKERS", SETTING_COUNT, AT(daemon.workers), NULL, NULL },
	{ "labd", "max_upload", "LABCTL_LABD_MAX_UPLOAD", SETTING_DISK_SIZE, AT(daemon.max_upload),
	  NULL, NULL },
	{ "labd", "keep_days", "LABCTL_LABD_KEEP_DAYS", SETTING_DAYS, AT(daemon.keep_days), NULL,
	  NULL },
	{ "labd", "keep_size", "LABCTL_LABD_KEEP_SIZE", SETTING_DISK_SIZE, AT(daemon.keep_size),
	  NULL, NULL },
	{ "nightly", "tree", "LABCTL_NIGHTLY_TREE", SETTING_TEXT, AT(nightly.tree), "\\S.*",
	  "a git URL" },
	{ "nightly", "mainline", "LABCTL_NIGHTLY_MAINLINE", SETTING_TEXT, AT(nightly.mainline),
	  "\\S.*", "a git URL" },
	{ "nightly", "suite", "LABCTL_NIGHTLY_SUITE", SETTING_TEXT, AT(nightly.suite), "\\S.*",
	  "a suite" },
	{ "nightly", "arch", "LABCTL_NIGHTLY_ARCH", SETTING_TEXT, AT(nightly.arch), "\\S.*",
	  "a list of architectures" },
	{ "nightly", "at", "LABCTL_NIGHTLY_AT", SETTING_TEXT, AT(nightly.at),
	  "([01]?[0-9]|2[0-3]):[0-5][0-9]", "a time of day, such as 06:30" },
	{ "nightly", "bisect", "LABCTL_NIGHTLY_BISECT", SETTING_BOOL, AT(nightly.bisect), NULL,
	  NULL },
	{ "nightly", "webhook", "LABCTL_NIGHTLY_WEBHOOK", SETTING_TEXT, AT(nightly.webhook), URL,
	  URL_CURE },
	{ "nightly", "webhook_token_file", "LABCTL_NIGHTLY_WEBHOOK_TOKEN_FILE", SETTING_PATH,
	  AT(nightly.webhook_token_file), NULL, NULL },
	{ "nightly", "smtp", "LABCTL_NIGHTLY_SMTP", SETTING_URL, AT(nightly.smtp), "smtps?://\\S+",
	  "a mail server; start it with smtp:// or smtps://" },
	{ "nightly", "smtp_user", "LABCTL_NIGHTLY_SMTP_USER", SETTING_TEXT, AT(nightly.smtp_user),
	  "\\S.*", "a user name" },
	{ "nightly", "smtp_password_file", "LABCTL_NIGHTLY_SMTP_PASSWORD_FILE", SETTING_PATH,
	  AT(nightly.smtp_password_file), NULL, NULL },
	{ "nightly", "mail_from", "LABCTL_NIGHTLY_MAIL_FROM", SETTING_TEXT, AT(nightly.mail_from),
	  ".*\\S@\\S.*", "a mail address" },
	{ "nightly", "mail_to", "LABCTL_NIGHTLY_MAIL_TO", SETTING_TEXT, AT(nightly.mail_to),
	  ".*\\S@\\S.*", "a list of mail addresses" },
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
	} else if (setting->kind == SETTING_DAYS) {
		cfg_int(r, node, 1, MAX_DAYS, field);
	} else if (setting->kind == SETTING_DISK_SIZE) {
		cfg_size(r, node, LAB_KIB, CFG_MAX_MEMORY, field);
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
	g_autoptr(LabStrings) sections = list_names(NULL), known = list_names(NULL);
	const Node *root = cfg_ini(r, path);

	for (guint i = 0; root && i < root->keys->len; i++) {
		const Node *heading = root->keys->pdata[i];

		if (g_str_has_prefix(heading->text, HOST)) {
			lab_strings_add(known, heading->text, NULL);
			add_host(r, env, heading, cfg_get(root, heading->text));
		}
	}
	root = cfg_map(r, root, "the list of sections", lab_strings_argv(known));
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

static gboolean is_number(const Setting *setting)
{
	return setting->kind == SETTING_COUNT || setting->kind == SETTING_DAYS ||
	       setting->kind == SETTING_SIZE || setting->kind == SETTING_DISK_SIZE;
}

/* Text is escaped as in a URI, as a path need not be UTF-8. */
static void save_text(json_object *saved, const char *key, const char *text)
{
	g_autofree char *escaped = text ? g_uri_escape_string(text, "/:@ ", TRUE) : NULL;

	lab_json_set_text(saved, key, escaped);
}

json_object *lab_config_save_settings(const LabEnv *env)
{
	json_object *saved = json_object_new_object(), *hosts = json_object_new_array();

	for (const Setting *setting = settings; setting->key; setting++) {
		const void *field = G_STRUCT_MEMBER_P(env, setting->offset);

		if (is_number(setting))
			lab_json_set_int(saved, setting->variable, *(const gint64 *)field);
		else if (setting->kind == SETTING_BOOL)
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
	return saved;
}

void lab_config_restore_settings(LabEnv *env, json_object *saved)
{
	for (const Setting *setting = settings; setting->key; setting++) {
		void *field = G_STRUCT_MEMBER_P(env, setting->offset);
		g_autofree char *text =
			g_uri_unescape_string(lab_json_get_text(saved, setting->variable), NULL);

		/* An older labd does not know the settings of a newer worker. */
		if (!lab_json_get(saved, setting->variable))
			continue;
		if (is_number(setting))
			*(gint64 *)field = lab_json_get_int(saved, setting->variable);
		else if (setting->kind == SETTING_BOOL)
			*(gboolean *)field = lab_json_get_bool(saved, setting->variable);
		else
			lab_text_set(field, text);
	}
	LAB_JSON_EACH (host, lab_json_get(saved, "hosts"))
		lab_env_add_host(env, lab_json_get_text(host, "name"),
				 lab_json_get_text(host, "uri"), lab_json_get_int(host, "slots"));
}
