/* SPDX-License-Identifier: GPL-2.0-or-later */
#pragma once

#include "lab/vm.h"

/* The operations of vm.h. */
struct LabVmBackend {
	LabEmulator *(*probe)(const LabEnv *env, const LabHost *host, const LabArch *arch,
			      GError **error);
	int (*reap)(const LabEnv *env, const LabHost *host, GError **error); /* may be NULL */
	LabVm *(*start)(const LabEnv *env, const LabVmSpec *spec, GError **error);
	gboolean (*responds)(LabVm *vm, GError **error);
	gboolean (*ended_itself)(LabVm *vm, GError **error);
	gboolean (*sysrq)(LabVm *vm, char key);
	gboolean (*nmi)(LabVm *vm);
	char *(*registers)(LabVm *vm, GArray *counters);
	gboolean (*host_held)(LabVm *vm, GError **error); /* may be NULL */
	gboolean (*keep_disk)(LabVm *vm, GError **error);
	void (*stop)(LabVm *vm);
};

extern const LabVmBackend lab_vm_qemu, lab_vm_libvirt;

/* How each architecture's machine is put together, whatever the backend. */
typedef struct {
	const char *arch;
	const char *machine;	 /* with its properties */
	const char *tcg_machine; /* more of them, under emulation */
	const char *kvm_machine;
	const char *cpu;
	const char *console; /* QEMU's argument for a console on the chardev "console" */
	const char *console_option;
	const char *cmdline;
	const char *counted_cmdline; /* more of it, for one vCPU on the instruction clock */
	const char *device_firmware; /* the default for a machine with devices, if it is another */
	const char *iommu_machine;
	const char *iommu_device;
	const char *device_bridge; /* a host bridge, "fixtures", for the scenario's devices alone */
	const char *sysrq_prefix;  /* typed before a key; NULL for a serial break */
	gboolean tsc;
	const char *counter_label; /* before the program counter in a register dump */
} LabPlatform;

const LabPlatform *lab_vm_platform(const LabArch *arch);

LabEmulator *lab_qemu_probe(const LabEnv *env, const LabHost *host, const LabArch *arch,
			    GError **error);

/* Makes `overlay` an empty qcow2 on `disk`. */
gboolean lab_vm_make_overlay(const LabEnv *env, const char *disk, const char *overlay,
			     GError **error);

/* The descriptors that QEMU inherits. The console is on its standard input and output. */
enum {
	LAB_QEMU_FD_MONITOR = 3,
	LAB_QEMU_FD_CHANNEL
};
