/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What scripts and sources need from the guest beyond busybox, as far as their text shows. */
#include "lab/image.h"
#include "lab/script.h"

#define TEXT_LIMIT (4 * LAB_MIB)
#define IPROUTE2 "\\b(?:ip|tc|ss|bridge) +(?:-\\w+|link|netns|addr|route|qdisc)"
#define IP "ip +(?:-\\S+ +)*"
/* What may stand before a command's name. */
#define WRAPPERS "(?:sudo +|\\w+=\\S* +|timeout +\\S+ +|ip +netns +exec +\\S+ +)*"
#define SHEBANG "\\A#!\\s*(?:\\S*/env\\s+(?:-\\S+\\s+)*)?(?:\\S*/)?(\\w+)"

/* A scenario's own scripts get the commands that busybox lacks. */
static const char *const own_commands[][2] = {
	{ "bash", "bash" },
	{ "python3", "python3" },
	{ "python", "python-is-python3" },
	{ "perl", "perl-base" },
	{ "mkfs\\.ext[34]|fsck\\.ext[234]|e2fsck|tune2fs", "e2fsprogs" },
	{ "mkfs\\.xfs|xfs_repair", "xfsprogs" },
	{ "mkfs\\.btrfs", "btrfs-progs" },
	{ "dmsetup", "dmsetup" },
	{ "ethtool", "ethtool" },
	/* busybox's `ip` knows only addresses, routes and plain links. */
	{ IP "(?:--?(?:n|netns|j|json|br|brief)|netns|vrf|xfrm|mptcp|nexthop|tuntap|monitor)",
	  "iproute2" },
	{ IP "l\\w* +a\\w* +.*\\b(?:veth|peer|netns)", "iproute2" },
	{ "tc|ss|bridge", "iproute2" },
	{ "ip6?tables(?:-\\w+)?", "iptables" },
	{ "nft", "nftables" },
	{ "socat", "socat" },
	{ "tcpdump", "tcpdump" },
	{ "iperf3", "iperf3" },
};

/* A collection's scripts were written for a distribution, so they get its tools. */
static const char *const any_script[] = { "bash",      "coreutils",  "grep",   "sed", "diffutils",
					  "findutils", "util-linux", "procps", NULL };
static const char *const in_scripts[][2] = {
	{ IPROUTE2, "iproute2" },
	{ IPROUTE2, "netbase" }, /* the names of protocols */
	{ "\\bip6?tables\\b", "iptables" },
	{ "\\bnft +\\S", "nftables" },
	{ "\\bconntrack +-", "conntrack" },
	{ "\\bsocat\\b", "socat" },
	{ "\\bnc +-", "netcat-openbsd" },
	{ "\\btcpdump\\b", "tcpdump" },
	{ "\\bmausezahn\\b|\\$MZ\\b", "netsniff-ng" },
	{ "\\btraceroute6?\\b", "traceroute" },
	{ "\\barping\\b", "iputils-arping" },
	{ "\\bteamd\\b", "libteam-utils" },
	{ "\\bndisc6\\b", "ndisc6" },
	{ "\\biperf3\\b", "iperf3" },
	{ "\\bsmcrouted?\\b", "smcroute" },
	{ "\\bping6? +-", "iputils-ping" },
	{ "\\bethtool\\b", "ethtool" },
	{ "\\bjq\\b", "jq" },
	{ "\\bperl\\b", "perl-base" },
	{ "\\bmkfs(?:\\.| -t )ext", "e2fsprogs" },
	{ "\\bmkfs\\.vfat\\b", "dosfstools" },
	{ "\\btput\\b", "ncurses-bin" },
	{ "\\bfusermount\\b", "fuse3" },
	{ "\\bgetconf\\b", "libc-bin" },
	{ "\\bimport yaml\\b", "python3-yaml" },
};
static const char *const in_sources[][2] = {
	{ "<sys/capability\\.h>|-lcap\\b(?!-)", "libcap-dev" },
	{ "<cap-ng\\.h>", "libcap-ng-dev" },
	{ "<numa(?:if)?\\.h>", "libnuma-dev" },
	{ "<fuse\\.h>", "libfuse-dev" },
	{ "<alsa/asoundlib\\.h>", "libasound2-dev" },
	{ "<libmnl/libmnl\\.h>", "libmnl-dev" },
	{ "<popt\\.h>", "libpopt-dev" },
	{ "<liburing\\.h>", "liburing-dev" },
	{ "<openssl/\\w+\\.h>", "libssl-dev" },
	{ "<(?:lib|g)elf\\.h>", "libelf-dev" },
	{ "<zlib\\.h>", "zlib1g-dev" },
	{ "<keyutils\\.h>", "libkeyutils-dev" },
	{ "\"mkfs\\.ext", "e2fsprogs" },
};

static void add_matching(const char *const (*rows)[2], gsize count, const char *text,
			 LabStrings *packages)
{
	for (gsize i = 0; i < count; i++)
		if (!lab_strings_contain(packages, rows[i][1]) &&
		    g_regex_match_simple(rows[i][0], text, G_REGEX_RAW, 0))
			lab_strings_add(packages, rows[i][1], NULL);
}

static void add_for_command(const char *command, LabStrings *packages)
{
	for (gsize i = 0; i < G_N_ELEMENTS(own_commands); i++) {
		g_autofree char *pattern = g_strdup_printf(
			"\\A" WRAPPERS "(?:\\S*bin/)?(?:%s)(?!\\S)", own_commands[i][0]);

		if (g_regex_match_simple(pattern, command, G_REGEX_RAW, 0))
			lab_strings_add_unique(packages, own_commands[i][1]);
	}
}

static void add_interpreter(const char *text, LabStrings *packages)
{
	g_auto(GStrv) parts = g_regex_split_simple(SHEBANG, text, G_REGEX_RAW, 0);

	if (parts[0] && parts[1])
		add_for_command(parts[1], packages);
}

/* The cases' scripts, and then those of the scenario's files that they name. */
static LabStrings *list_scripts(const LabScenario *scenario)
{
	LabStrings *scripts = lab_strings_new();

	LAB_EACH (const LabCase, spec, scenario->cases) {
		lab_strings_add_unique(scripts, spec->run ?: "");
		lab_strings_add_unique(scripts, spec->setup ?: "");
		lab_strings_add_unique(scripts, spec->then ? spec->then->run : "");
	}
	g_autofree char *all = lab_strings_join(scripts, "\n");

	LAB_EACH (const char, file, scenario->files) {
		g_autofree char *name = g_path_get_basename(file);
		g_autofree char *text =
			strstr(all, name) ? lab_file_read(file, TEXT_LIMIT, NULL, NULL) : NULL;

		if (text && (g_str_has_prefix(text, "#!") || g_str_has_suffix(name, ".sh")))
			lab_strings_add(scripts, text, NULL);
	}
	return scripts;
}

void lab_image_find_packages(LabScenario *scenario)
{
	if (scenario->disk)
		return;
	g_autoptr(LabStrings) scripts = list_scripts(scenario);

	LAB_EACH (const char, text, scripts) {
		g_autoptr(LabScript) script = lab_script_prepare(text, FALSE, 'c', "");
		g_auto(GStrv) lines = g_strsplit(script->unread ? text : "", "\n", -1);

		add_interpreter(text, scenario->packages);
		LAB_EACH (const char, command, script->commands)
			add_for_command(command, scenario->packages);
		for (char **line = lines; *line; line++)
			add_for_command(g_strchug(*line), scenario->packages);
	}
}

void lab_image_packages_for(const char *path, LabStrings *packages)
{
	g_autofree char *text = lab_file_read(path, TEXT_LIMIT, NULL, NULL);

	if (!text)
		return;
	if (!g_str_has_prefix(text, "#!") && !g_str_has_suffix(path, ".sh")) {
		add_matching(in_sources, G_N_ELEMENTS(in_sources), text, packages);
		return;
	}
	for (const char *const *package = any_script; *package; package++)
		lab_strings_add_unique(packages, *package);
	add_interpreter(text, packages);
	add_matching(in_scripts, G_N_ELEMENTS(in_scripts), text, packages);
}

LabStrings *lab_image_modprobe_words(const LabScenario *scenario)
{
	g_autoptr(LabStrings) scripts = list_scripts(scenario);

	LAB_EACH (const LabCase, spec, scenario->cases)
		LAB_EACH (const LabPair, param, spec->params)
			lab_strings_add_unique(scripts, param->value ?: "");
	g_autofree char *all = lab_strings_join(scripts, "\n");

	if (!strstr(all, "modprobe"))
		return NULL;
	g_auto(GStrv) split = g_regex_split_simple("[^\\w-]+", all, G_REGEX_RAW, 0);
	LabStrings *words = lab_strings_new();

	for (char **word = split; *word; word++)
		if (g_ascii_isalnum(**word))
			lab_strings_add_unique(words, *word);
	return words;
}
