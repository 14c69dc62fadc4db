/* SPDX-License-Identifier: GPL-2.0-or-later */
/* vm: a machine description in, byte streams out. What runs the guest is a backend's business. */
#pragma once

#include "lab/model.h"
#include "lab/plugin.h"

#include <sched.h>

/* What a backend offers for one architecture. */
typedef struct {
	char *version;
	char *identity;	     /* changes whenever the emulator or the host's boot does */
	LabStrings *devices; /* models */
	gint64 tsc_khz;	     /* the rate of the time stamp counter that guests see; 0 if unknown */
	char *kvm_problem;   /* why KVM is not worth a test boot, or NULL */
	char *program;	     /* of a QEMU of our own, if it is not the architecture's usual one */
	char *cpu;	     /* the model to emulate, if it is not the usual one */
	LabStrings *missing_firmware; /* files that the architecture's choices name */
	char *plugin;		      /* see lab_vm_find_plugin() */
} LabEmulator;
LAB_RECORD(LabEmulator, lab_emulator)

/*
 * A host picks the backend: libvirt, or for NULL a QEMU of our own. Whichever function finds that a
 * host cannot be reached fails with LAB_ERROR_HOST_LOST. One that cannot run the architecture is
 * LAB_ERROR_NOT_FOUND here.
 */
LabEmulator *lab_vm_probe(const LabEnv *env, const LabHost *host, const LabArch *arch,
			  GError **error);
/* For a QEMU of our own: fills in the path of our plugin if it loads that. */
void lab_vm_find_plugin(const LabEnv *env, const LabArch *arch, LabEmulator *emulator);
/* Ends the host's guests that were this machine's and whose process has died. Gives their number,
 * or -1. */
int lab_vm_reap(const LabEnv *env, const LabHost *host, GError **error);
/* The folder of the leases of a host that has slots. */
char *lab_vm_lease_dir(const LabEnv *env, const LabHost *host);
/* Refuses, with LAB_ERROR_INPUT, a machine that has a device which the host cannot give it. */
gboolean lab_vm_check(const LabHost *host, const LabEmulator *emulator, const LabArch *arch,
		      const LabMachine *machine, GError **error);

/* Leaves in `cores` those that are of the last one's kind. `cpus` is their folder in sysfs. */
void lab_vm_keep_like_cores(const char *cpus, cpu_set_t *cores);

typedef enum {
	LAB_COUNT_NOTHING,
	LAB_COUNT_TOTALS,
	LAB_COUNT_SITES, /* and the totals */
} LabCounting;

/* All pointers are lent. */
typedef struct {
	const LabHost *host; /* or NULL */
	const LabArch *arch;
	const LabEmulator *emulator;
	const LabMachine *machine;
	const char *kernel;
	const char *initramfs;
	const char *disk; /* a qcow2 file, never written, that becomes /dev/vda; or NULL */
	const char
		*overlay; /* with a disk: a path that the backend fills, and the caller removes */
	const char *scratch; /* the folder of the machine's scratch disks */
	gboolean log_writes; /* to those disks, for lab_vm_scratch_cut_power() */
	const char *cmdline; /* after the machine's; may be NULL */
	gboolean kvm;
	gboolean instructions; /* a guest nanosecond is one instruction */
	gboolean one_thread;   /* the emulated vCPUs take turns; not under libvirt */
	gboolean coverage;     /* for lab_vm_take_blocks(); not under KVM or libvirt */
	LabCounting counting;  /* for lab_vm_counts(); needs `instructions` and the plugin */
	gboolean pin;
	gboolean kasan;	  /* the kernel may have KASAN */
	gboolean leaks;	  /* kmemleak is to be turned on */
	gboolean survive; /* an oops does not end the guest */
	gint64 seed;
	const char *log;      /* for the emulator's own messages */
	const char *debugger; /* a Unix socket for gdb, for which the guest then waits; or NULL */
	const char *state;    /* from lab_vm_save(), to start from in place of power-on; or NULL */
} LabVmSpec;

/* Both are pure. */
char *lab_vm_kernel_cmdline(const LabVmSpec *spec);
LabStrings *lab_vm_qemu_command(const LabVmSpec *spec);

/* Whether this emulator often leaves a stale int3 in a kernel that boots on several threads. */
gboolean lab_vm_races_often(const LabVmSpec *spec);
/* Whether the text of an oops shows that the emulator ran an int3 which is no longer in memory. */
gboolean lab_vm_is_stale_int3(const LabVmSpec *spec, const char *oops);

/* Whether a kernel of that release can hang in its boot, unless the guest is nudged now and then.
 */
gboolean lab_vm_may_starve(const LabVmSpec *spec, const char *release);

/* Fills the folder spec->scratch with empty disks. The caller removes it. */
gboolean lab_vm_scratch_make(const LabVmSpec *spec, GError **error);
/* After a guest with `log_writes` has been stopped: undoes each write that it never flushed. */
gboolean lab_vm_scratch_cut_power(const LabVmSpec *spec, GError **error);

/* Names all that shapes this guest up to its agent's first words; NULL if it is not to be saved. */
char *lab_vm_state_key(const LabVmSpec *spec);

typedef struct LabVmBackend LabVmBackend;

/* A running guest. It dies with the thread that started it. The descriptors do not block. */
typedef struct {
	const LabVmBackend *backend;
	int console; /* reaches its end when the guest is gone */
	int channel; /* the agent's, in both directions */
	LabStrings *command;
} LabVm;

LabVm *lab_vm_start(const LabEnv *env, const LabVmSpec *spec, GError **error);
/* While it runs: FALSE if the emulator, and not the guest, is what has stopped answering. */
gboolean lab_vm_responds(LabVm *vm, GError **error);
/* After the console's end: TRUE if the guest reset or powered off, FALSE if the emulator failed. */
gboolean lab_vm_ended_itself(LabVm *vm, GError **error);
/*
 * For a guest that has a state key. Stops it and writes its state; LAB_ERROR_INPUT if the emulator
 * cannot save such a machine. Whatever came of that, lab_vm_go_on() lets it run again.
 */
gboolean lab_vm_save(LabVm *vm, const char *path, GError **error);
gboolean lab_vm_go_on(LabVm *vm, GError **error);
/*
 * For a guest that has a state key and was started with `one_thread`. Stops it, and gives a copy
 * that runs on a thread for each vCPU. `scratch` is a path for its state meanwhile.
 */
LabVm *lab_vm_go_parallel(const LabEnv *env, LabVm *vm, const LabVmSpec *spec, const char *scratch,
			  GError **error);
/* Each returns whether it could be tried. */
gboolean lab_vm_sysrq(LabVm *vm, char key);
gboolean lab_vm_nmi(LabVm *vm);
/* Where the vCPUs take turns, gives the next one its turn. */
void lab_vm_nudge(LabVm *vm);
/* All registers as text, or NULL. Appends each vCPU's program counter, a guint64, to `counters`. */
char *lab_vm_registers(LabVm *vm, GArray *counters);
/* FALSE if the host has dropped out since the guest started, which voids what the guest showed. */
gboolean lab_vm_host_held(LabVm *vm, GError **error);
/* Ends a guest that has a disk, and leaves its writes in spec->overlay, a qcow2 on spec->disk. */
gboolean lab_vm_keep_disk(LabVm *vm, GError **error);
/*
 * For a guest with `coverage`: appends a LabBlock for each that has run since the last call.
 * Without the plugin, a block is given only the first time that it runs.
 */
void lab_vm_take_blocks(LabVm *vm, GArray *blocks);
/* Lent until the guest is stopped. NULL without `counting`. */
const LabCountTable *lab_vm_counts(LabVm *vm);
void lab_vm_stop(LabVm *vm);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LabVm, lab_vm_stop)

/* What labvirt knows of the domains that it is given: the namespace of their tag, and libvirt's
 * name for the chardev of their console. */
#define LAB_VM_DOMAIN_TAG "urn:labctl:guest:1"
#define LAB_VM_DOMAIN_CONSOLE "charserial0"
