/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "backend.h"

#include <sys/stat.h>

LAB_RECORD_DEFINE(LabEmulator, lab_emulator, LAB_FIELD(LabEmulator, version),
		  LAB_FIELD(LabEmulator, identity), LAB_FIELD(LabEmulator, devices),
		  LAB_FIELD(LabEmulator, tsc_khz), LAB_FIELD(LabEmulator, kvm_problem),
		  LAB_FIELD(LabEmulator, program), LAB_FIELD(LabEmulator, cpu),
		  LAB_FIELD(LabEmulator, missing_firmware), LAB_FIELD(LabEmulator, plugin));

static const LabVmBackend *backend_of(const LabHost *host)
{
	return host ? &lab_vm_libvirt : &lab_vm_qemu;
}

LabEmulator *lab_vm_probe(const LabEnv *env, const LabHost *host, const LabArch *arch,
			  GError **error)
{
	LabEmulator *emulator = backend_of(host)->probe(env, host, arch, error);
	const char *own = LAB_HOST_CPU, *needed = arch == lab_arch_host() ? own : NULL;

	if (emulator)
		lab_text_set(&emulator->cpu, lab_arch_setting(env, arch, "cpu") ?: needed);
	return emulator;
}

int lab_vm_reap(const LabEnv *env, const LabHost *host, GError **error)
{
	return backend_of(host)->reap ? backend_of(host)->reap(env, host, error) : 0;
}

gboolean lab_vm_make_overlay(const LabEnv *env, const char *disk, const char *overlay,
			     GError **error)
{
	LabCommand create = { .argv = LAB_ARGV("qemu-img", "create", "-q", "-f", "qcow2", "-F",
					       "qcow2", "-b", disk, overlay) };

	return lab_command_check(env, &create, error);
}

gboolean lab_vm_key_file(LabKey *key, const char *name, const char *path)
{
	struct stat status;

	if (stat(path, &status) < 0)
		return FALSE;
	g_autofree char *stamp = g_strdup_printf(
		"%ju %ju %jd %jd.%ld", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino,
		(intmax_t)status.st_size, (intmax_t)status.st_mtim.tv_sec, status.st_mtim.tv_nsec);

	lab_key_add(key, name, stamp);
	return TRUE;
}

/* By URI, as two users may call one host by different names. */
char *lab_vm_lease_dir(const LabEnv *env, const LabHost *host)
{
	g_autofree char *sum = g_compute_checksum_for_string(G_CHECKSUM_SHA256, host->uri, -1);

	return g_strdup_printf("%s/%.16s", env->lease_dir, sum);
}

gboolean lab_vm_check(const LabHost *host, const LabEmulator *emulator, const LabArch *arch,
		      const LabMachine *machine, GError **error)
{
	if (host && machine->scratch->len)
		return lab_fail(error, LAB_ERROR_INPUT,
				"scratch disks do not work through libvirt; use --backend qemu");
	LAB_EACH (const LabDevice, device, machine->devices)
		if (!lab_strings_contain(emulator->devices, device->model))
			return lab_fail(
				error, LAB_ERROR_INPUT,
				"the fixture \"%s\" needs the device %s, which this %s (%s) lacks; "
				"install QEMU's modules (on Debian, qemu-system-modules-spice has "
				"qxl), or use another fixture",
				device->type, device->model, emulator->program ?: arch->qemu,
				emulator->version);
	return TRUE;
}

LabVm *lab_vm_start(const LabEnv *env, const LabVmSpec *spec, GError **error)
{
	/* A collection may have added a disk since the machine was last checked. */
	if (!lab_vm_check(spec->host, spec->emulator, spec->arch, spec->machine, error))
		return NULL;
	return backend_of(spec->host)->start(env, spec, error);
}

gboolean lab_vm_responds(LabVm *vm, GError **error)
{
	return vm->backend->responds(vm, error);
}

gboolean lab_vm_ended_itself(LabVm *vm, GError **error)
{
	return vm->backend->ended_itself(vm, error);
}

gboolean lab_vm_sysrq(LabVm *vm, char key)
{
	return vm->backend->sysrq(vm, key);
}

void lab_vm_nudge(LabVm *vm)
{
	if (vm->backend->nudge)
		vm->backend->nudge(vm);
}

gboolean lab_vm_nmi(LabVm *vm)
{
	return vm->backend->nmi(vm);
}

char *lab_vm_registers(LabVm *vm, GArray *counters)
{
	return vm->backend->registers(vm, counters);
}

gboolean lab_vm_host_held(LabVm *vm, GError **error)
{
	return !vm->backend->host_held || vm->backend->host_held(vm, error);
}

char *lab_vm_state_key(const LabVmSpec *spec)
{
	return backend_of(spec->host)->state_key ? backend_of(spec->host)->state_key(spec) : NULL;
}

gboolean lab_vm_save(LabVm *vm, const char *path, GError **error)
{
	return vm->backend->save(vm, path, error);
}

gboolean lab_vm_go_on(LabVm *vm, GError **error)
{
	return vm->backend->go_on(vm, error);
}

gboolean lab_vm_keep_disk(LabVm *vm, GError **error)
{
	return vm->backend->keep_disk(vm, error);
}

void lab_vm_take_blocks(LabVm *vm, GArray *blocks)
{
	vm->backend->take_blocks(vm, blocks);
}

const LabCountTable *lab_vm_counts(LabVm *vm)
{
	return vm->backend->counts ? vm->backend->counts(vm) : NULL;
}

void lab_vm_stop(LabVm *vm)
{
	LabVm shared = *vm;

	vm->backend->stop(vm);
	lab_fd_close(shared.console);
	lab_fd_close(shared.channel);
	g_ptr_array_unref(shared.command);
}
