/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "lab/services.h"

#define AT(member) offsetof(LabServices, member)

static const LabSetting settings[] = {
	{ "lore", "url", "LABCTL_LORE_URL", LAB_SETTING_URL, AT(lore_url), LAB_URL_PATTERN,
	  LAB_URL_CURE },
	{ "kcidb", "url", "LABCTL_KCIDB_URL", LAB_SETTING_URL, AT(kcidb_url), LAB_URL_PATTERN,
	  LAB_URL_CURE },
	{ "kcidb", "token_file", "LABCTL_KCIDB_TOKEN_FILE", LAB_SETTING_PATH, AT(kcidb_token_file),
	  NULL, NULL },
	{ "kcidb", "origin", "LABCTL_KCIDB_ORIGIN", LAB_SETTING_TEXT, AT(kcidb_origin),
	  "[a-z0-9_]+", "an origin; use lower-case letters, digits and _" },
	{ "client", "server", "LABCTL_SERVER", LAB_SETTING_TEXT, AT(client.server), "\\S.*",
	  "a server" },
	{ "client", "token_file", "LABCTL_TOKEN_FILE", LAB_SETTING_PATH, AT(client.token_file),
	  NULL, NULL },
	{ "client", "ca_file", "LABCTL_CA_FILE", LAB_SETTING_PATH, AT(client.ca_file), NULL, NULL },
	{ "labd", "socket", "LABCTL_LABD_SOCKET", LAB_SETTING_PATH, AT(daemon.socket), NULL, NULL },
	{ "labd", "socket_group", "LABCTL_LABD_SOCKET_GROUP", LAB_SETTING_TEXT,
	  AT(daemon.socket_group), "\\S.*", "a group" },
	{ "labd", "listen", "LABCTL_LABD_LISTEN", LAB_SETTING_TEXT, AT(daemon.listen),
	  "\\S+:[0-9]+", "an address and a port, such as 127.0.0.1:8750" },
	{ "labd", "token_file", "LABCTL_LABD_TOKEN_FILE", LAB_SETTING_PATH, AT(daemon.token_file),
	  NULL, NULL },
	{ "labd", "tls_certificate", "LABCTL_LABD_TLS_CERTIFICATE", LAB_SETTING_PATH,
	  AT(daemon.tls_certificate), NULL, NULL },
	{ "labd", "tls_key", "LABCTL_LABD_TLS_KEY", LAB_SETTING_PATH, AT(daemon.tls_key), NULL,
	  NULL },
	{ "labd", "url", "LABCTL_LABD_URL", LAB_SETTING_URL, AT(daemon.url), LAB_URL_PATTERN,
	  LAB_URL_CURE },
	{ "labd", "workers", "LABCTL_LABD_WORKERS", LAB_SETTING_COUNT, AT(daemon.workers), NULL,
	  NULL },
	{ "labd", "max_upload", "LABCTL_LABD_MAX_UPLOAD", LAB_SETTING_DISK_SIZE,
	  AT(daemon.max_upload), NULL, NULL },
	{ "labd", "keep_days", "LABCTL_LABD_KEEP_DAYS", LAB_SETTING_DAYS, AT(daemon.keep_days),
	  NULL, NULL },
	{ "labd", "keep_size", "LABCTL_LABD_KEEP_SIZE", LAB_SETTING_DISK_SIZE, AT(daemon.keep_size),
	  NULL, NULL },
	{ "nightly", "tree", "LABCTL_NIGHTLY_TREE", LAB_SETTING_TEXT, AT(nightly.tree), "\\S.*",
	  "a git URL" },
	{ "nightly", "mainline", "LABCTL_NIGHTLY_MAINLINE", LAB_SETTING_TEXT, AT(nightly.mainline),
	  "\\S.*", "a git URL" },
	{ "nightly", "suite", "LABCTL_NIGHTLY_SUITE", LAB_SETTING_TEXT, AT(nightly.suite), "\\S.*",
	  "a suite" },
	{ "nightly", "arch", "LABCTL_NIGHTLY_ARCH", LAB_SETTING_TEXT, AT(nightly.arch), "\\S.*",
	  "a list of architectures" },
	{ "nightly", "at", "LABCTL_NIGHTLY_AT", LAB_SETTING_TEXT, AT(nightly.at),
	  "([01]?[0-9]|2[0-3]):[0-5][0-9]", "a time of day, such as 06:30" },
	{ "nightly", "time", "LABCTL_NIGHTLY_TIME", LAB_SETTING_TEXT, AT(nightly.time),
	  "[0-9.]+ ?[a-z]*", "a length of time, such as 90m or 6h" },
	{ "nightly", "bisect", "LABCTL_NIGHTLY_BISECT", LAB_SETTING_BOOL, AT(nightly.bisect), NULL,
	  NULL },
	{ "nightly", "webhook", "LABCTL_NIGHTLY_WEBHOOK", LAB_SETTING_TEXT, AT(nightly.webhook),
	  LAB_URL_PATTERN, LAB_URL_CURE },
	{ "nightly", "webhook_token_file", "LABCTL_NIGHTLY_WEBHOOK_TOKEN_FILE", LAB_SETTING_PATH,
	  AT(nightly.webhook_token_file), NULL, NULL },
	{ "nightly", "smtp", "LABCTL_NIGHTLY_SMTP", LAB_SETTING_URL, AT(nightly.smtp),
	  "smtps?://\\S+", "a mail server; start it with smtp:// or smtps://" },
	{ "nightly", "smtp_user", "LABCTL_NIGHTLY_SMTP_USER", LAB_SETTING_TEXT,
	  AT(nightly.smtp_user), "\\S.*", "a user name" },
	{ "nightly", "smtp_password_file", "LABCTL_NIGHTLY_SMTP_PASSWORD_FILE", LAB_SETTING_PATH,
	  AT(nightly.smtp_password_file), NULL, NULL },
	{ "nightly", "mail_from", "LABCTL_NIGHTLY_MAIL_FROM", LAB_SETTING_TEXT,
	  AT(nightly.mail_from), ".*\\S@\\S.*", "a mail address" },
	{ "nightly", "mail_to", "LABCTL_NIGHTLY_MAIL_TO", LAB_SETTING_TEXT, AT(nightly.mail_to),
	  ".*\\S@\\S.*", "a list of mail addresses" },
	{ 0 },
};

static void services_free(LabServices *services)
{
	for (const LabSetting *setting = settings; setting->key; setting++)
		if (setting->kind <= LAB_SETTING_URL)
			g_free(G_STRUCT_MEMBER(char *, services, setting->offset));
	g_free(services);
}

LabEnv *lab_services_env_new(void)
{
	LabEnv *env = lab_env_new();
	LabServices defaults = {
		.lore_url = g_strdup("https://lore.kernel.org"),
		.kcidb_origin = g_strdup("labctl"),
		.daemon = { .workers = 1,
			    .max_upload = 2 * LAB_GIB,
			    .keep_days = 90,
			    .keep_size = 50 * LAB_GIB },
		.nightly.bisect = TRUE,
	};

	env->services = g_memdup2(&defaults, sizeof(defaults));
	env->service_settings = settings;
	env->free_services = services_free;
	return env;
}
