/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "backend.h"

LAB_RECORD_DEFINE(LabEmulator, lab_emulator, LAB_FIELD(LabEmulator, version),
		  LAB_FIELD(LabEmulator, identity), LAB_FIELD(LabEmulator, devices),
		  LAB_FIELD(LabEmulator, tsc_khz), LAB_FIELD(LabEmulator, kvm_problem));

static const LabVmBackend *const backends[] = { &lab_vm_qemu };

static const LabVmBackend *find_backend(const LabEnv *env, GError **error)
{
	for (gsize i = 0; i < G_N_ELEMENTS(backends); i++)
		if (g_str_equal(backends[i]->name, env->backend))
			return backends[i];
	lab_fail(error, LAB_ERROR_INPUT, "there is no backend \"%s\"; use qemu", env->backend);
	return NULL;
}

LabEmulator *lab_vm_probe(const LabEnv *env, const LabArch *arch, GError **error)
{
	const LabVmBackend *backend = find_backend(env, error);

	return backend ? backend->probe(env, arch, error) : NULL;
}

gboolean lab_vm_check(const LabEmulator *emulator, const LabArch *arch, const LabMachine *machine,
		      GError **error)
{
	LAB_EACH (const LabDevice, device, machine->devices)
		if (!lab_strings_contain(emulator->devices, device->model))
			return lab_fail(
				error, LAB_ERROR_INPUT,
				"the fixture \"%s\" needs the device %s, which this %s (%s) lacks; "
				"install QEMU's modules, or use another fixture",
				device->type, device->model, arch->qemu, emulator->version);
	return TRUE;
}

LabVm *lab_vm_start(const LabEnv *env, const LabVmSpec *spec, GError **error)
{
	const LabVmBackend *backend = find_backend(env, error);

	return backend ? backend->start(env, spec, error) : NULL;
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

gboolean lab_vm_nmi(LabVm *vm)
{
	return vm->backend->nmi(vm);
}

char *lab_vm_registers(LabVm *vm, GArray *counters)
{
	return vm->backend->registers(vm, counters);
}

void lab_vm_stop(LabVm *vm)
{
	vm->backend->stop(vm);
}
