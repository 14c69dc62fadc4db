/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The few functions of QEMU's plugin interface that are used, since distributions do not ship its
 * header. They are the same in versions 1 (QEMU 6.0) to 5 (QEMU 10.1), but for one.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct QemuBlock QemuBlock;
typedef struct QemuInstruction QemuInstruction;

typedef struct {
	const char *target;
	int oldest_version;
	int version;
} QemuInfo;

#define QEMU_NO_REGISTERS 0 /* a callback neither reads nor writes them */
#define QEMU_NEWEST_KNOWN 5

void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id, void (*callback)(uint64_t, QemuBlock *));
void qemu_plugin_register_vcpu_insn_exec_cb(QemuInstruction *instruction,
					    void (*callback)(unsigned, void *), int flags,
					    void *data);
size_t qemu_plugin_tb_n_insns(const QemuBlock *block);
QemuInstruction *qemu_plugin_tb_get_insn(const QemuBlock *block, size_t index);
uint64_t qemu_plugin_insn_vaddr(const QemuInstruction *instruction);
size_t qemu_plugin_insn_size(const QemuInstruction *instruction);

/* qemu_plugin_insn_data() lends the bytes before version 3, and copies them since. */
#define QEMU_COPIES_SINCE 3
const void *qemu_lend_bytes(const QemuInstruction *instruction) __asm__("qemu_plugin_insn_data");
size_t qemu_copy_bytes(const QemuInstruction *instruction, void *to,
		       size_t most) __asm__("qemu_plugin_insn_data");

/* It came with version 2, which is the oldest that those releases of QEMU accept. */
void *qemu_plugin_scoreboard_new(size_t size) __attribute__((weak));

/* What QEMU looks for in a plugin. */
extern int qemu_plugin_version;
int qemu_plugin_install(uint64_t id, const QemuInfo *info, int argc, char **argv);
