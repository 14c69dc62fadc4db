/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What this host's QEMU offers. Asked once for each QEMU and each boot of the host. */
#include "backend.h"

#include <fcntl.h>

#define RECORD "emulator.json"
#define RHEL_QEMU "/usr/libexec/qemu-kvm" /* for the host's own architecture */
#define TSC_INTERVAL_US 50000

typedef struct {
	const LabEnv *env;
	const LabArch *arch;
	const char *program;
} Probe;

#if defined(__x86_64__)
/* The counter and the clock at one instant: of several readings, the least disturbed. */
static void read_clocks(guint64 *tsc, double *seconds)
{
	guint64 narrowest = G_MAXUINT64;

	for (int i = 0; i < 16; i++) {
		guint64 before = __builtin_ia32_rdtsc();
		double now = lab_now();
		guint64 width = __builtin_ia32_rdtsc() - before;

		if (width < narrowest) {
			narrowest = width;
			*tsc = before;
			*seconds = now;
		}
	}
}

static gint64 measure_tsc_khz(void)
{
	guint64 first = 0, last = 0;
	double began = 0, ended = 0;

	read_clocks(&first, &began);
	g_usleep(TSC_INTERVAL_US);
	read_clocks(&last, &ended);
	return (gint64)((double)(last - first) / (ended - began) / 1000);
}
#else
static gint64 measure_tsc_khz(void)
{
	return 0;
}
#endif

static void add_device(const char *line, void *data)
{
	const char *prefix = "name \"";

	if (g_str_has_prefix(line, prefix)) {
		line += strlen(prefix);
		g_ptr_array_add(data, g_strndup(line, strcspn(line, "\"")));
	}
}

static gboolean find_missing_firmware(const Probe *probe, LabStrings *missing, GError **error)
{
	LabCommand command = { .argv = LAB_ARGV(probe->program, "-L", "help") };
	g_autofree char *answer = lab_command_output(probe->env, &command, error);
	g_auto(GStrv) folders = g_strsplit(answer ?: "", "\n", -1);

	for (const LabArchChoice *choice = probe->arch->firmwares; choice && choice->name;
	     choice++) {
		gboolean found = !choice->bios;

		for (char **folder = folders; !found && *folder; folder++) {
			g_autofree char *file = g_build_filename(*folder, choice->bios, NULL);

			found = g_file_test(file, G_FILE_TEST_EXISTS);
		}
		lab_strings_add(missing, found ? NULL : choice->bios, NULL);
	}
	return answer != NULL;
}

static gboolean ask(const char *dir, void *data, GError **error)
{
	const Probe *probe = data;
	g_autofree char *path = g_build_filename(dir, RECORD, NULL);
	g_autoptr(LabEmulator) emulator = lab_emulator_new();
	LabCommand version = { .argv = LAB_ARGV(probe->program, "--version") };
	LabCommand devices = { .argv = LAB_ARGV(probe->program, "-device", "help"),
			       .on_line = add_device,
			       .data = emulator->devices };
	g_autofree char *banner = lab_command_output(probe->env, &version, error);

	if (!banner || !lab_command_check(probe->env, &devices, error) ||
	    !find_missing_firmware(probe, emulator->missing_firmware, error))
		return FALSE;
	const char *number = banner + strcspn(banner, G_CSET_DIGITS);

	emulator->version = g_strdup_printf("QEMU %.*s", (int)strcspn(number, " \n"), number);
	emulator->tsc_khz = measure_tsc_khz();
	return lab_record_write(&lab_emulator_type, emulator, path, error);
}

static char *kvm_problem(const LabArch *arch)
{
	if (arch != lab_arch_host())
		return g_strdup_printf("the host is not %s", arch->name);
	g_auto(LabFd) fd = open("/dev/kvm", O_RDWR | O_CLOEXEC);

	return fd >= 0 ? NULL : g_strdup_printf("/dev/kvm: %s", g_strerror(errno));
}

static char *identify(const char *program)
{
	g_autoptr(LabKey) key = lab_key_new("emulator 2");
	g_autofree char *boot =
		lab_file_read("/proc/sys/kernel/random/boot_id", LAB_KIB, NULL, NULL);

	lab_vm_key_file(key, program, program);
	lab_key_add(key, "boot", boot);
	return lab_key_text(key);
}

static char *find_program(const LabEnv *env, const LabArch *arch, GError **error)
{
	const char *set = lab_arch_setting(env, arch, "qemu");
	char *program = lab_tool_find(set ?: arch->qemu);

	if (!program && !set && arch == lab_arch_host())
		program = lab_tool_find(RHEL_QEMU);
	if (program)
		return program;
	g_autofree char *cure = lab_install_cure(env, LAB_ARGV(arch->qemu_package));

	lab_fail(error, LAB_ERROR_FAILED, "%s is not installed: %s, or set `qemu` under [arch %s]",
		 set ?: arch->qemu, cure, arch->name);
	return NULL;
}

LabEmulator *lab_qemu_probe(const LabEnv *env, const LabHost *host, const LabArch *arch,
			    GError **error)
{
	g_autofree char *program = find_program(env, arch, error);
	g_autofree char *usual = lab_tool_find(arch->qemu);

	if (!program)
		return NULL;
	g_autofree char *identity = identify(program);
	g_autofree char *dir = lab_cache_get(env, "emulators", identity, ask,
					     &(Probe){ env, arch, program }, error);

	if (!dir)
		return NULL;
	g_autofree char *path = g_build_filename(dir, RECORD, NULL);
	LabEmulator *emulator = lab_record_read(&lab_emulator_type, path, error);

	if (emulator) {
		lab_text_set(&emulator->identity, identity);
		lab_text_set(&emulator->program, g_strcmp0(program, usual) ? program : NULL);
		emulator->kvm_problem = kvm_problem(arch);
	}
	return emulator;
}
