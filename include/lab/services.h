/* SPDX-License-Identifier: GPL-2.0-or-later */
/* services: the settings of labd and its client, of the nightly, and of outside servers. */
#pragma once

#include "lab/config.h"

/* Text that is not set is NULL. docs/settings.md describes each member. */
typedef struct {
	char *server;
	char *token_file;
	char *ca_file;
} LabClientSettings;

typedef struct {
	char *socket;
	char *socket_group;
	char *listen;
	char *token_file;
	char *tls_certificate;
	char *tls_key;
	char *url;
	gint64 workers;
	gint64 max_upload;
	gint64 keep_days;
	gint64 keep_size;
} LabDaemonSettings;

typedef struct {
	char *tree;
	char *mainline;
	char *suite;
	char *arch;
	char *at;
	char *time;
	gboolean bisect;
	char *webhook;
	char *webhook_token_file;
	char *smtp;
	char *smtp_user;
	char *smtp_password_file;
	char *mail_from;
	char *mail_to;
} LabNightlySettings;

struct LabServices {
	char *lore_url; /* a public-inbox server */
	char *kcidb_url;
	char *kcidb_token_file;
	char *kcidb_origin;
	LabClientSettings client;
	LabDaemonSettings daemon;
	LabNightlySettings nightly;
};

/* As lab_env_new(), with `services` at their defaults. lab.conf then fills those in too. */
LabEnv *lab_services_env_new(void);
