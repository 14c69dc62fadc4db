/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "apt.h"

#include <sys/stat.h>

#define KEYRING "/usr/share/keyrings/debian-archive-keyring.gpg"
#define METAPACKAGE_DEPTH 4

LAB_RECORD_DEFINE(LabAnswer, lab_answer, LAB_FIELD_OF(LabAnswer, packages, &lab_package_type),
		  LAB_FIELD(LabAnswer, missing), LAB_FIELD(LabAnswer, trouble),
		  LAB_FIELD(LabAnswer, refreshed), LAB_FIELD(LabAnswer, time));

/* Read after the host's own settings, of which those about the network stay. */
static const char settings[] = "#clear APT::Update;\n"
			       "#clear APT::Architectures;\n"
			       "#clear APT::Default-Release;\n"
			       "#clear AptCli::Hooks;\n"
			       "#clear DPkg;\n"
			       "APT::Update::Error-Mode \"any\";\n"
			       "APT::Install-Recommends \"false\";\n"
			       "APT::Install-Suggests \"false\";\n"
			       "APT::Cmd::Pattern-Only \"true\";\n"
			       "APT::Get::AllowUnauthenticated \"false\";\n"
			       "Acquire::AllowInsecureRepositories \"false\";\n"
			       "Acquire::AllowReleaseInfoChange \"true\";\n"
			       "Acquire::ForceHash \"SHA256\";\n"
			       "Acquire::GzipIndexes \"true\";\n"
			       "Acquire::PDiffs \"false\";\n"
			       "Acquire::Retries \"1\";\n"
			       "Debug::NoLocking \"true\";\n";

#define INSTALLED(name) \
	"\nPackage: " name "\nStatus: install ok installed\nArchitecture: all\nVersion: 99\n"

/* The toolchain brings its own C library, which must not be mixed with a second one. */
#define C_LIBRARY INSTALLED("libc6-dev") "Provides: libc-dev (= 99)\n"
/* These serve the packages' scripts, which are not run, and would bring all of Perl along. */
#define FOR_SCRIPTS INSTALLED("init-system-helpers") INSTALLED("debconf") "Provides: debconf-2.0\n"

static const char installed[] = C_LIBRARY FOR_SCRIPTS;

/* Each of apt's paths, and its place in the private folder. */
static const char *const paths[][2] = {
	{ "Dir::State", "." },
	{ "Dir::State::lists", "lists" },
	{ "Dir::State::status", "status" },
	{ "Dir::State::extended_states", "extended_states" },
	{ "Dir::Cache", "." },
	{ "Dir::Cache::archives", "." },
	{ "Dir::Cache::pkgcache", "pkgcache.bin" },
	{ "Dir::Log", "." },
	{ "Dir::Etc::sourcelist", "sources.list" },
	{ "Dir::Etc::sourceparts", "partial" },
	{ "Dir::Etc::preferences", "preferences" },
	{ "Dir::Etc::preferencesparts", "partial" },
};

typedef struct {
	const LabEnv *env;
	const LabQuery *query;
	const char *dir;
	LabAnswer *answer;
} Apt;

static LabCommandResult *run(const Apt *apt, const char *program, const char *const *words,
			     GError **error)
{
	g_autoptr(LabStrings) argv = lab_strings_new();

	lab_strings_add(argv, program, "-q", "-c", NULL);
	lab_strings_addf(argv, "%s/apt.conf", apt->dir);
	for (gsize i = 0; i < G_N_ELEMENTS(paths); i++)
		lab_strings_addf(argv, "-o%s=%s/%s", paths[i][0], apt->dir, paths[i][1]);
	lab_strings_addf(argv, "-oAPT::Architecture=%s", apt->query->arch->debian);
	lab_strings_addf(argv, "-oAPT::Architectures=%s", apt->query->arch->debian);
	lab_strings_add(argv, "-oDir::Cache::srcpkgcache=", "-oDir::Etc::trusted=" KEYRING, NULL);
	for (; *words; words++)
		lab_strings_add(argv, *words, NULL);
	LabCommand command = { .argv = lab_strings_argv(argv), .env = LAB_ARGV("LC_ALL=C") };

	return lab_command_run(apt->env, &command, error);
}

/* What follows `prefix` on the first line that has it, or NULL. */
static char *line_after(const char *text, const char *prefix)
{
	g_auto(GStrv) lines = g_strsplit(text, "\n", -1);

	for (char **line = lines; *line; line++)
		if (g_str_has_prefix(*line, prefix))
			return g_strdup(*line + strlen(prefix));
	return NULL;
}

static char *complaint(const LabCommandResult *result)
{
	return line_after(result->err->str, "E: ") ?:
		       g_strdup_printf("apt exited with %d", result->status);
}

static gboolean put(const Apt *apt, const char *name, const char *text, GError **error)
{
	g_autofree char *path = g_build_filename(apt->dir, name, NULL);

	return lab_file_write(path, text, -1, error);
}

static gboolean update(const Apt *apt, const char *sources, GError **error)
{
	g_autofree char *suites = lab_strings_join(apt->query->suites, ", ");
	g_autofree char *partial = g_build_filename(apt->dir, "partial", NULL);
	g_autofree char *lists = g_build_filename(apt->dir, "lists", "partial", NULL);
	LAB_STEP(apt->env, "Reading Debian's index of %s for %s", suites, apt->query->arch->debian);

	if (!lab_dir_make(partial, error) || !lab_dir_make(lists, error) ||
	    !put(apt, "apt.conf", settings, error) || !put(apt, "status", installed, error) ||
	    !put(apt, "sources.list", sources, error))
		return FALSE;
	g_autoptr(LabCommandResult) result = run(apt, "apt-get", LAB_ARGV("update"), error);

	if (!result)
		return FALSE;
	apt->answer->refreshed = TRUE;
	if (!result->status)
		return put(apt, "updated", "", error);
	/* One suite may be missing while another has the package. */
	apt->answer->trouble = complaint(result);
	return TRUE;
}

static gboolean is_fresh(const Apt *apt)
{
	g_autofree char *stamp = g_build_filename(apt->dir, "updated", NULL);
	struct stat status;

	return stat(stamp, &status) == 0 &&
	       llabs(time(NULL) - status.st_mtime) < LAB_APT_FRESH_SECONDS;
}

static void report_missing(const Apt *apt, const char *what, const char *detail)
{
	g_autofree char *suites = lab_strings_join(apt->query->suites, ", ");
	const char *why = apt->answer->trouble ?: detail;

	apt->answer->missing = g_strdup_printf("cannot get %s for %s from Debian's %s: %s", what,
					       apt->query->arch->debian, suites, why);
}

/* Takes lines of "'URL' NAME_VERSION_ARCH.deb SIZE SHA256:SUM". */
static gboolean take_uris(const Apt *apt, const char *text, GError **error)
{
	g_auto(GStrv) lines = g_strsplit(text, "\n", -1);

	for (char **line = lines; *line; line++) {
		if (**line != '\'')
			continue;
		g_auto(GStrv) words = g_strsplit(*line, " ", -1);
		gboolean whole = g_strv_length(words) == 4 && g_str_has_prefix(words[3], "SHA256:");
		g_auto(GStrv) parts = g_strsplit(whole ? words[1] : "", "_", -1);

		if (g_strv_length(parts) != 3)
			return lab_fail(error, LAB_ERROR_FAILED, "apt gave no SHA-256 in: %s",
					*line);
		LabPackage *package = lab_package_new();

		package->name = g_strdup(parts[0]);
		package->version = g_uri_unescape_string(parts[1], NULL);
		package->url = g_strndup(words[0] + 1, strlen(words[0]) - 2);
		package->sha256 = g_strdup(strchr(words[3], ':') + 1);
		g_ptr_array_add(apt->answer->packages, package);
	}
	return TRUE;
}

static gboolean locate(const Apt *apt, const LabStrings *names, GError **error)
{
	g_autoptr(LabStrings) words = lab_strings_new();

	lab_strings_add(words, "--yes", "--print-uris",
			apt->query->depends ? "install" : "download", NULL);
	lab_strings_extend(words, names);
	/* apt counts itself as essential, but is of no use without a network. */
	if (apt->query->system)
		lab_strings_add(words, "?and(?essential,?not(?exact-name(apt)))",
				"-oDir::State::status=/dev/null", "-oDir::Cache::pkgcache=", NULL);
	g_autoptr(LabCommandResult) result = run(apt, "apt-get", lab_strings_argv(words), error);

	if (!result)
		return FALSE;
	if (!result->status)
		return take_uris(apt, result->out->str, error);
	g_autofree char *what = lab_strings_join(names, ", ");
	g_autofree char *why = complaint(result);

	report_missing(apt, what, why);
	return TRUE;
}

/* Sets the version, unless it is given, and the suite. Leaves the suite NULL if there is none. */
static gboolean choose_version(const Apt *apt, LabPackage *package, GError **error)
{
	g_autoptr(LabCommandResult) result =
		run(apt, "apt-cache", LAB_ARGV("madison", package->name), error);
	g_auto(GStrv) lines = g_strsplit(result ? result->out->str : "", "\n", -1);

	/* "NAME | VERSION | URL SUITE/main ARCH Packages", the newest first */
	for (char **line = lines; *line && !package->suite; line++) {
		char name[256], version[256], suite[256];

		if (sscanf(*line, "%255s | %255s | %*s %255[^/]", name, version, suite) == 3 &&
		    g_str_equal(name, package->name) &&
		    g_str_equal(version, package->version ?: version)) {
			lab_text_set(&package->version, version);
			package->suite = g_strdup(suite);
		}
	}
	return result != NULL;
}

/* Sets *next to the image that a kernel metapackage depends on, or leaves it NULL. */
static gboolean find_image(const Apt *apt, const char *exact, char **next, GError **error)
{
	if (!g_str_has_prefix(exact, "linux-image-"))
		return TRUE;
	g_autoptr(LabCommandResult) result = run(apt, "apt-cache", LAB_ARGV("show", exact), error);
	g_autofree char *depends = result ? line_after(result->out->str, "Depends: ") : NULL;
	g_auto(GStrv) items = g_strsplit_set(depends ?: "", ",|", -1);

	for (char **item = items; *item && !*next; item++) {
		char name[256], version[256];
		int fields = sscanf(*item, "%255s (= %255[^)]", name, version);

		if (fields > 0 && g_str_has_prefix(name, "linux-image-"))
			*next = g_strconcat(name, fields == 2 ? "=" : NULL, version, NULL);
	}
	return result != NULL;
}

static gboolean locate_one(const Apt *apt, const char *wanted, int depth, GError **error)
{
	g_auto(GStrv) parts = g_strsplit(wanted, "=", 2);
	g_autoptr(LabPackage) choice = lab_package_new();
	g_autoptr(LabStrings) exact = lab_strings_new();
	g_autofree char *next = NULL;
	GPtrArray *found = apt->answer->packages;

	choice->name = g_strdup(parts[0]);
	choice->version = g_strdup(parts[1]);
	if (!choose_version(apt, choice, error))
		return FALSE;
	if (!choice->suite) {
		report_missing(apt, wanted,
			       parts[1] ? "there is no such version" : "there is no such package");
		return TRUE;
	}
	lab_strings_addf(exact, "%s=%s", choice->name, choice->version);
	if (depth < METAPACKAGE_DEPTH && !find_image(apt, exact->pdata[0], &next, error))
		return FALSE;
	if (next)
		return locate_one(apt, next, depth + 1, error);
	if (!locate(apt, exact, error))
		return FALSE;
	if (found->len)
		lab_text_set(&((LabPackage *)found->pdata[0])->suite, choice->suite);
	else if (!apt->answer->missing)
		report_missing(apt, wanted, "apt gave no address for it");
	return TRUE;
}

static char *source_list(const LabMirror *mirror, const LabStrings *suites)
{
	GString *list = g_string_new(NULL);

	LAB_EACH (const char, suite, suites)
		g_string_append_printf(list, "deb [target=Packages] %s %s main\n",
				       g_str_has_suffix(suite, "-security") ? mirror->security :
									      mirror->main,
				       suite);
	return g_string_free(list, FALSE);
}

LabAnswer *lab_apt_ask(const LabEnv *env, const LabMirror *mirror, const LabQuery *query,
		       gboolean refresh, GError **error)
{
	g_autofree char *sources = source_list(mirror, query->suites);
	g_autoptr(LabKey) key = lab_key_new(settings);
	g_autoptr(LabAnswer) answer = lab_answer_new();

	lab_key_add(key, query->arch->debian, sources);
	g_autofree char *name = lab_key_text(key);
	g_autofree char *relative = g_build_filename(env->cache_dir, "apt", NULL);
	g_autofree char *indexes = g_canonicalize_filename(relative, NULL);
	g_autofree char *dir = g_build_filename(indexes, name, NULL);

	if (!lab_dir_make(indexes, error))
		return NULL;
	g_auto(LabFd) lock = lab_lock_stem(env, &dir, "Debian's index", error);
	Apt apt = { env, query, dir, answer };

	if (lock < 0 || !lab_dir_make(dir, error) ||
	    ((refresh || !is_fresh(&apt)) && !update(&apt, sources, error)))
		return NULL;
	answer->time = time(NULL);
	gboolean done = query->follow ? locate_one(&apt, query->names->pdata[0], 0, error) :
					locate(&apt, query->names, error);

	return done ? g_steal_pointer(&answer) : NULL;
}
