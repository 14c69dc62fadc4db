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
	void (*nudge)(LabVm *vm); /* may be NULL */
	char *(*registers)(LabVm *vm, GArray *counters);
	gboolean (*host_held)(LabVm *vm, GError **error); /* may be NULL */
	/* These three may be NULL. */
	char *(*state_key)(const LabVmSpec *spec);
	gboolean (*save)(LabVm *vm, const char *path, GError **error);
	gboolean (*go_on)(LabVm *vm, GError **error);
	gboolean (*keep_disk)(LabVm *vm, GError **error);
	void (*take_blocks)(LabVm *vm, GArray *blocks); /* may be NULL */
	const LabCountTable *(*counts)(LabVm *vm);	/* may be NULL */
	/* Ends the guest and frees `vm`, but not the members of LabVm. */
	void (*stop)(LabVm *vm);
};

extern const LabVmBackend lab_vm_qemu, lab_vm_libvirt;

/* Slots on the first PCI bus. */
enum {
	LAB_VM_CHANNEL_SLOT = 1,
	LAB_VM_DISK_SLOT,
	LAB_VM_SCRATCH_SLOT /* and up */
};

typedef struct {
	int sockets, cores, threads;
} LabTopology;

/* What the machine leaves open goes to cores first, then sockets, then threads. */
LabTopology lab_vm_topology(const LabMachine *machine);

typedef struct {
	int first, last; /* its CPUs; none if the last is before the first */
	gint64 mebibytes;
} LabNode;

/* Memory and CPUs are dealt evenly over the NUMA nodes. */
LabNode lab_vm_node(const LabMachine *machine, int id);

/* Appends each program counter of a register dump, which may be NULL, as a guint64. */
void lab_vm_find_counters(const LabArch *arch, const char *registers, GArray *counters);

/* The arguments that QEMU gets word for word from every backend, after all others. */
void lab_qemu_add_shared(LabStrings *argv, const LabVmSpec *spec);
void lab_qemu_add_scratch(LabStrings *argv, const LabVmSpec *spec);
void lab_qemu_add_plugin(LabStrings *argv, const LabVmSpec *spec);
void lab_qemu_add_block_log(LabStrings *argv); /* for coverage without the plugin */
/* Escapes text for use as a value in one of QEMU's comma-separated options. */
char *lab_qemu_escape(const char *text);

LabEmulator *lab_qemu_probe(const LabEnv *env, const LabHost *host, const LabArch *arch,
			    GError **error);

/* Adds a file's inode, size and time to a key. FALSE if there is no such file. */
gboolean lab_vm_key_file(LabKey *key, const char *name, const char *path);
/* Makes `overlay` an empty qcow2 on `disk`. */
gboolean lab_vm_make_overlay(const LabEnv *env, const char *disk, const char *overlay,
			     GError **error);

/* The descriptors that QEMU inherits. The console is on its standard input and output. */
enum {
	LAB_QEMU_FD_MONITOR = 3,
	LAB_QEMU_FD_CHANNEL,
	LAB_QEMU_FD_RECORDS, /* and up: the file for coverage if there is one, then that for counts
			      */
};
