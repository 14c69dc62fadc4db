/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tries each thing that labctl needs of the host. */
#include "solo.h"

#include "lab/fetch.h"
#include "lab/image.h"
#include "lab/kernel.h"
#include "lab/vm.h"

#include <glob.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define ROOM_FOR_A_BUILD (8 * LAB_GIB)

typedef enum {
	FINE,
	LIMITED,
	BROKEN
} Health;

typedef struct {
	Cli *cli;
	json_object *checks;
	gboolean broken;
} Doctor;

typedef struct {
	const char *file, *package, *needed_for;
	Health without;
} Prerequisite;

/* A build sees none of the user's PATH, so its tools have their folder here. */
static const Prerequisite tools[] = {
	{ "git", "git", "kernel trees", BROKEN },
	{ "patch", "patch", "patches", BROKEN },
	{ "make", "make", "programs with a Makefile", LIMITED },
	{ "/usr/bin/make", "make", "kernel builds", BROKEN },
	{ "/usr/bin/gcc", "gcc", "kernel builds", BROKEN },
	{ "/usr/bin/flex", "flex", "kernel builds", BROKEN },
	{ "/usr/bin/bison", "bison", "kernel builds", BROKEN },
	{ "/usr/bin/bc", "bc", "kernel builds", BROKEN },
	{ "/usr/bin/perl", "perl", "kernel builds", BROKEN },
	{ "/usr/bin/lz4", "lz4", "x86_64 kernel builds", BROKEN },
	{ "/usr/bin/rsync", "rsync", "kselftest", LIMITED },
	{ "/usr/bin/ccache", "ccache", "quicker rebuilds", LIMITED },
	{ "clang", "clang", "builds with clang or llvm", LIMITED },
	{ "ld.lld", "lld", "builds with llvm", LIMITED },
	{ "llvm-strip", "llvm", "builds with llvm", LIMITED },
};

/* Those of the libraries that the kernel's own build tools link with. */
static const Prerequisite headers[] = {
	{ "/usr/include/gelf.h", "libelf-dev", "x86_64 kernel builds", BROKEN },
	{ "/usr/include/openssl/bio.h", "libssl-dev", "kernels with keyrings", LIMITED },
};

G_GNUC_PRINTF(4, 5)
static void tell(Doctor *doctor, Health health, const char *name, const char *format, ...)
{
	static const char *const names[] = { "ok", "limited", "broken" };
	json_object *check = json_object_new_object();
	va_list args;

	va_start(args, format);
	g_autofree char *detail = g_strdup_vprintf(format, args);
	va_end(args);
	lab_json_set_text(check, "name", name);
	lab_json_set_text(check, "status", names[health]);
	lab_json_set_text(check, "detail", detail);
	json_object_array_add(doctor->checks, check);
	doctor->broken |= health == BROKEN;
	if (!doctor->cli->json) {
		cli_print("%-8s %-18s %s\n", names[health], name, detail);
		fflush(stdout);
	}
}

static void tell_missing(Doctor *doctor, const Prerequisite *missing)
{
	g_autofree char *name = g_path_get_basename(missing->file);
	g_autofree char *cure = lab_install_cure(doctor->cli->env, LAB_ARGV(missing->package));

	tell(doctor, missing->without, name, "%s is missing, and needed for %s: %s", missing->file,
	     missing->needed_for, cure);
}

static void check_tools(Doctor *doctor)
{
	g_autoptr(LabStrings) present = lab_strings_new();
	g_autoptr(GError) error = NULL;

	for (gsize i = 0; i < G_N_ELEMENTS(tools); i++) {
		g_autofree char *path = g_find_program_in_path(tools[i].file);

		if (path)
			lab_strings_add_unique(present, strrchr(path, '/') + 1);
		else
			tell_missing(doctor, &tools[i]);
	}
	for (gsize i = 0; i < G_N_ELEMENTS(headers); i++)
		if (access(headers[i].file, R_OK) < 0)
			tell_missing(doctor, &headers[i]);
	g_autofree char *names = lab_strings_join(present, " ");

	if (present->len)
		tell(doctor, FINE, "tools", "%s", names);
	if (lab_kernel_sandbox_works(doctor->cli->env, &error))
		tell(doctor, FINE, "sandbox", "kernels are built under bubblewrap");
	else
		tell(doctor, LIMITED, "sandbox", "builds are not confined: %s", error->message);
}

static void check_folder(Doctor *doctor, const char *name, const char *path, const char *variable)
{
	struct statvfs disk;

	if (!lab_dir_make(path, NULL) || access(path, W_OK) < 0 || statvfs(path, &disk) < 0) {
		tell(doctor, BROKEN, name, "cannot write to %s: set %s to a folder of yours", path,
		     variable);
		return;
	}
	gint64 room = (gint64)(disk.f_bavail * disk.f_frsize);
	g_autofree char *size = lab_format_size(room);

	tell(doctor, room < ROOM_FOR_A_BUILD ? LIMITED : FINE, name, "%s, %s free%s", path, size,
	     room < ROOM_FOR_A_BUILD ? ": leave 8 GiB for kernel builds" : "");
}

static void check_boot(Doctor *doctor, const LabArch *arch, const char *kernel, Health without)
{
	const LabEnv *env = doctor->cli->env;
	g_autofree char *name = g_strconcat(arch->name, " guest", NULL);
	g_autoptr(GError) error = NULL;
	g_autoptr(LabScenario) scenario =
		cli_solo_scenario(env, kernel, arch->name, "true", NULL, &error);
	g_autoptr(LabSolo) solo =
		scenario ? lab_run_exec(env, scenario, &(LabAttachment){ 0 }, &error) : NULL;

	if (!solo) {
		tell(doctor, without, name, "%s", error->message);
		return;
	}
	const LabTrial *trial = solo->observation->trial;

	if (solo->observation->outcome != LAB_OUTCOME_OK) {
		tell(doctor, without, name, "%s; see %s", solo->observation->reason, solo->dir);
		return;
	}
	lab_remove(solo->dir, NULL);
	tell(doctor, FINE, name, "Linux %s ran a command in %.1f s",
	     lab_pairs_get(trial->guest, "release"), trial->seconds);
	if (arch == lab_arch_host())
		tell(doctor, g_str_equal(trial->accel, "kvm") ? FINE : LIMITED, "accelerator",
		     "%s: %s%s", trial->accel, solo->accel_reason,
		     strstr(solo->accel_reason, g_strerror(EACCES)) ? "; join the group kvm" : "");
}

/* A fault is BROKEN for the host's own architecture, and LIMITED for the others. */
static void check_arch(Doctor *doctor, const LabArch *arch, const char *kernel)
{
	const LabEnv *env = doctor->cli->env;
	Health without = arch == lab_arch_host() ? BROKEN : LIMITED;
	g_autoptr(GError) error = NULL;
	g_autoptr(LabEmulator) emulator = lab_vm_probe(env, NULL, arch, &error);
	gboolean boots = emulator && lab_image_has_programs(env, arch, &error) &&
			 lab_image_has_busybox(env, arch, &error);
	g_autofree char *compiler = boots ? lab_kernel_compiler(env, arch, &error) : NULL;

	if (compiler)
		tell(doctor, FINE, arch->name, "%s, %s", emulator->version, compiler);
	else
		tell(doctor, without, arch->name, "%s", error->message);
	if (emulator && kernel)
		check_boot(doctor, arch, kernel, without);
}

/* Says whether Debian's kernel can be had for a test boot. */
static gboolean check_debian(Doctor *doctor, gboolean wanted)
{
	g_autoptr(GError) error = NULL;

	if (lab_fetch_has_debian(doctor->cli->env, &error))
		return TRUE;
	tell(doctor, LIMITED, "debian", "no `packages:` or Debian kernels%s: %s",
	     wanted ? ", so no guest is tried unless -k names a kernel" : "", error->message);
	return FALSE;
}

static void check_leases(Doctor *doctor)
{
	const LabEnv *env = doctor->cli->env;
	g_autoptr(GError) error = NULL;

	if (!lab_leases_check(env, &error))
		tell(doctor, BROKEN, "leases", "%s", error->message);
}

/* Says whether the host can run anything. */
static gboolean check_host(Doctor *doctor, const LabHost *host, const char *name, Health without)
{
	g_autoptr(LabStrings) offers = lab_strings_new();
	g_autoptr(GError) error = NULL;
	g_autofree char *version = NULL;

	for (gsize i = 0; lab_arch_at(i) && (!error || error->code == LAB_ERROR_NOT_FOUND); i++) {
		g_clear_error(&error);
		g_autoptr(LabEmulator) emulator =
			lab_vm_probe(doctor->cli->env, host, lab_arch_at(i), &error);

		if (!emulator)
			continue;
		lab_text_set(&version, emulator->version);
		lab_strings_addf(offers, "%s%s", lab_arch_at(i)->name,
				 emulator->kvm_problem ? "" : " (offers KVM)");
	}
	g_autofree char *list = lab_strings_join(offers, ", ");

	if (error && (!offers->len || error->code != LAB_ERROR_NOT_FOUND)) {
		tell(doctor, without, name, "%s: %s", host->uri ?: "embedded", error->message);
		return FALSE;
	}
	tell(doctor, FINE, name, "%s: %s for %s", host->uri ?: "embedded", version, list);
	return TRUE;
}

/* libvirt is BROKEN only if the settings choose it and none of its hosts works. */
static void check_libvirt(Doctor *doctor)
{
	const LabEnv *env = doctor->cli->env;
	gboolean used = g_str_equal(lab_env_backend(env), "libvirt"), any = FALSE;

	if (!env->hosts->len) {
		check_host(doctor, &(LabHost){ .name = "embedded" }, "libvirt",
			   used ? BROKEN : LIMITED);
		return;
	}
	LAB_EACH (const LabHost, host, env->hosts) {
		g_autofree char *name = g_strconcat("host ", host->name, NULL);

		any |= check_host(doctor, host, name, LIMITED);
	}
	if (used && !any)
		tell(doctor, BROKEN, "libvirt",
		     "no host can run guests; --backend qemu needs none");
}

/* libguestfs boots one of the host's own kernels. */
static gboolean has_appliance_kernel(void)
{
	gboolean usable = FALSE;
	glob_t images = { 0 };

	glob("/boot/vmlinu[xz]-*", 0, NULL, &images);
	for (gsize i = 0; i < images.gl_pathc; i++) {
		const char *image = images.gl_pathv[i];
		g_autofree char *modules =
			g_strconcat("/lib/modules/", strchr(image, '-') + 1, NULL);

		usable |= access(image, R_OK) == 0 && access(modules, R_OK) == 0;
	}
	globfree(&images);
	return usable || g_getenv("SUPERMIN_KERNEL");
}

static void check_libguestfs(Doctor *doctor)
{
	g_autofree char *helper = g_build_filename(doctor->cli->env->helper_dir, "labdisk", NULL);
	g_autofree char *converter = g_find_program_in_path("qemu-img");
	const LabArch *host = lab_arch_host() ?: lab_arch_at(0);
	g_autofree char *cure = NULL;
	const char *lack = NULL;

	if (access(helper, X_OK) < 0) {
		lack = "labdisk";
		cure = g_strdup("run ./setup build --all, or install the package labctl-disk");
	} else if (!converter) {
		lack = "qemu-img";
		cure = lab_install_cure(doctor->cli->env, LAB_ARGV("qemu-utils"));
	} else if (!has_appliance_kernel()) {
		lack = "a kernel in /boot that you may read, with its modules";
		cure = lab_install_cure(doctor->cli->env, LAB_ARGV(host->prebuilt));
	}
	if (lack)
		tell(doctor, LIMITED, "libguestfs", "disk images need %s: %s", lack, cure);
	else
		tell(doctor, FINE, "libguestfs",
		     "labdisk, qemu-img and a kernel to boot are there");
}

int cli_doctor(Cli *cli, GError **error)
{
	g_autofree char *kernel = NULL;
	gboolean all = FALSE, no_boot = FALSE;
	const GOptionEntry options[] = {
		CLI_TEXT("kernel", 'k', &kernel, "Test-boot this in place of Debian's kernel",
			 "KERNEL"),
		CLI_FLAG("all", 0, &all, "Test-boot every architecture, not just the host's"),
		CLI_FLAG("no-boot", 0, &no_boot, "Download and boot nothing"),
		G_OPTION_ENTRY_NULL,
	};
	g_autoptr(json_object) document = json_object_new_object();
	Doctor doctor = { cli, json_object_new_array(), FALSE };

	lab_json_set(document, "checks", doctor.checks);
	if (!cli_parse(cli, options, 0, 0, error))
		return CLI_FAILED;
	check_folder(&doctor, "cache", cli->env->cache_dir, "LABCTL_CACHE_DIR");
	check_folder(&doctor, "state", cli->env->state_dir, "LABCTL_STATE_DIR");
	check_tools(&doctor);
	check_leases(&doctor);
	no_boot |= !check_debian(&doctor, !no_boot && !kernel) && !kernel;
	if (!no_boot)
		lab_run_forget_kvm(cli->env);
	for (gsize i = 0; lab_arch_at(i); i++) {
		gboolean boot = !no_boot && (all || lab_arch_at(i) == lab_arch_host());

		check_arch(&doctor, lab_arch_at(i), boot ? kernel ?: "debian" : NULL);
	}
	check_libvirt(&doctor);
	check_libguestfs(&doctor);
	if (!lab_env_check(cli->env, error))
		return CLI_FAILED;
	if (cli->json)
		cli_print_json(document);
	return doctor.broken ? LAB_EXIT_ERROR : LAB_EXIT_PASS;
}
