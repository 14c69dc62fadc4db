/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reads the Debian mirror and its proxy from the host's apt configuration. */
#include "apt.h"

#define LIST_LIMIT LAB_MIB

LAB_RECORD_DEFINE(LabMirror, lab_mirror, LAB_FIELD(LabMirror, main), LAB_FIELD(LabMirror, security),
		  LAB_FIELD_OF(LabMirror, proxies, &lab_pair_type));

static gboolean is_http(const char *url)
{
	return g_str_has_prefix(url, "http://") || g_str_has_prefix(url, "https://");
}

static char *without_slash(const char *url)
{
	return g_strndup(url, strlen(url) - g_str_has_suffix(url, "/"));
}

/* A source's URL, or the first of its mirror+file: list that has everything. NULL if not HTTP. */
static char *http_url(const char *uri)
{
	g_autofree char *plain = without_slash(uri);

	if (!g_str_has_prefix(plain, "mirror+file:"))
		return is_http(plain) ? g_steal_pointer(&plain) : NULL;
	g_autofree char *list = lab_file_read(strchr(plain, ':') + 1, LIST_LIMIT, NULL, NULL);
	g_auto(GStrv) lines = g_strsplit(list ?: "", "\n", -1);

	for (char **line = lines; *line; line++) {
		if (!is_http(*line) || strstr(*line, "type:"))
			continue;
		(*line)[strcspn(*line, " \t\r")] = '\0';
		return without_slash(*line);
	}
	return NULL;
}

/* Takes lines of "URI SUITE". Only Debian's own archive has a SUITE-updates, so that one wins. */
static void choose(LabMirror *mirror, const char *sources, gboolean certain)
{
	g_auto(GStrv) lines = g_strsplit(sources, "\n", -1);
	gboolean settled = mirror->main != NULL;

	for (char **line = lines; *line; line++) {
		g_auto(GStrv) words = g_strsplit(*line, " ", 2);
		g_autofree char *url = words[0] && words[1] ? http_url(words[0]) : NULL;

		if (!url)
			continue;
		gboolean updates = g_str_has_suffix(words[1], "-updates");
		gboolean likely = certain || g_str_has_suffix(url, "/debian");

		if (g_str_has_suffix(words[1], "-security")) {
			if (!mirror->security)
				mirror->security = g_steal_pointer(&url);
		} else if (!settled && (updates || (likely && !mirror->main))) {
			lab_text_set(&mirror->main, url);
			settled = updates;
		}
	}
}

static gboolean read_sources(const LabEnv *env, LabMirror *mirror, gboolean certain, GError **error)
{
	LabCommand command = {
		.argv = LAB_ARGV("apt-get", "indextargets", "-o", "Dir::Cache::pkgcache=", "-o",
				 "Dir::Cache::srcpkgcache=", "--format", "$(REPO_URI) $(RELEASE)",
				 "Component: main",
				 certain ? "Origin: Debian" : "--no-release-info"),
	};
	g_autofree char *sources = lab_command_output(env, &command, error);

	if (sources)
		choose(mirror, sources, certain);
	return sources != NULL;
}

static gboolean read_proxies(const LabEnv *env, LabMirror *mirror, GError **error)
{
	LabCommand command = { .argv = LAB_ARGV("apt-config", "dump", "--no-empty", "--format",
						"%f %v%n", "Acquire::http", "Acquire::https") };
	g_autofree char *dump = lab_command_output(env, &command, error);
	g_auto(GStrv) lines = g_strsplit(dump ?: "", "\n", -1);

	for (char **line = lines; *line; line++) {
		const char *space = strchr(*line, ' ');
		g_autofree char *name = space ? g_ascii_strdown(*line, space - *line) : NULL;

		if (name)
			lab_pairs_set(mirror->proxies, name, space + 1);
	}
	return dump != NULL;
}

static gboolean read_host(const LabEnv *env, LabMirror *mirror, GError **error)
{
	g_autofree char *system = g_get_os_info(G_OS_INFO_KEY_ID);

	/* Before its first `apt-get update`, a host cannot tell which sources are Debian's. */
	return read_sources(env, mirror, TRUE, error) &&
	       (mirror->main || g_strcmp0(system, "debian") != 0 ||
		read_sources(env, mirror, FALSE, error));
}

LabMirror *lab_mirror_find(const LabEnv *env, GError **error)
{
	g_autoptr(LabMirror) mirror = lab_mirror_new();
	g_autofree char *apt = g_find_program_in_path("apt-get");

	if (!apt) {
		lab_fail(
			error, LAB_ERROR_NOT_FOUND,
			"Debian's packages are found with apt, which this host lacks: install "
			"apt and debian-archive-keyring, and set LABCTL_DEBIAN_MIRROR to a mirror");
		return NULL;
	}
	if (env->debian_mirror) {
		mirror->main = http_url(env->debian_mirror);
		if (!mirror->main || strpbrk(mirror->main, " \t\r\n#")) {
			lab_fail(error, LAB_ERROR_INPUT,
				 "the Debian mirror '%s' is not an http or https URL",
				 env->debian_mirror);
			return NULL;
		}
	} else if (!read_host(env, mirror, error)) {
		return NULL;
	}
	if (!mirror->main) {
		lab_fail(error, LAB_ERROR_NOT_FOUND,
			 "this host's apt uses no Debian mirror: install debian-archive-keyring, "
			 "and set LABCTL_DEBIAN_MIRROR to the URL of one");
		return NULL;
	}
	if (!mirror->security)
		mirror->security = g_strconcat(mirror->main, "-security", NULL);
	return read_proxies(env, mirror, error) ? g_steal_pointer(&mirror) : NULL;
}

const char *lab_mirror_proxy(const LabMirror *mirror, const char *url)
{
	g_autofree char *host = NULL;
	const char *scheme = g_uri_peek_scheme(url) ?: "http";

	g_uri_split(url, G_URI_FLAGS_NONE, NULL, NULL, &host, NULL, NULL, NULL, NULL, NULL);
	/* The host's own setting comes before the general one, and https falls back on http. */
	for (int i = 0; i < 4; i++) {
		g_autofree char *name =
			g_strdup_printf("acquire::%s::proxy%s%s", i % 2 ? "http" : scheme,
					i < 2 ? "::" : "", i < 2 && host ? host : "");
		const char *proxy = lab_pairs_get(mirror->proxies, name);

		if (proxy)
			return g_str_equal(proxy, "DIRECT") ? "" : proxy;
	}
	return NULL;
}

gboolean lab_fetch_has_debian(const LabEnv *env, GError **error)
{
	g_autoptr(LabMirror) mirror = lab_mirror_find(env, error);

	return mirror != NULL;
}
