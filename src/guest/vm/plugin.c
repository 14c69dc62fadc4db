/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Whether QEMU loads our plugin, and what the plugin is given. */
#include "plugin.h"
#include "backend.h"

#include <sys/mman.h>
#include <unistd.h>

void lab_vm_find_plugin(const LabEnv *env, const LabArch *arch, LabEmulator *emulator)
{
	g_autofree char *path = g_build_filename(env->plugin_dir, LAB_PLUGIN_FILE, NULL);
	g_autofree char *escaped = lab_qemu_escape(path);
	/* If the plugin were ignored, the unknown device would end QEMU. */
	LabCommand command = { .argv = LAB_ARGV(emulator->program ?: arch->qemu, "-machine", "none",
						"-display", "none", "-plugin", escaped, "-device",
						"no-such-device") };
	g_autoptr(LabCommandResult) result = lab_command_run(env, &command, NULL);

	lab_text_set(&emulator->plugin,
		     result && result->status == LAB_PLUGIN_LOADED ? path : NULL);
}

void lab_qemu_add_plugin(LabStrings *argv, const LabVmSpec *spec)
{
	g_autofree char *path = lab_qemu_escape(spec->emulator->plugin);
	g_autoptr(GString) option = g_string_new(path);
	int fd = LAB_QEMU_FD_RECORDS;

	if (spec->coverage)
		g_string_append_printf(option, ",blocks=%d", fd++);
	if (spec->counting)
		g_string_append_printf(option, ",counts=%d", fd);
	lab_strings_add(argv, "-plugin", option->str, NULL);
}

PluginFile *lab_plugin_file_new(gsize size, GError **error)
{
	g_auto(LabFd) fd = memfd_create("labctl-plugin", MFD_CLOEXEC);
	void *table = fd < 0 ? MAP_FAILED : NULL;

	if (!table && size)
		table = ftruncate(fd, (off_t)size) < 0 ?
				MAP_FAILED :
				mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (table != MAP_FAILED)
		return g_memdup2(&(PluginFile){ g_steal_fd(&fd), size, table }, sizeof(PluginFile));
	lab_fail_errno(error, "cannot make a file for what the emulator records");
	return NULL;
}

void lab_plugin_file_free(PluginFile *file)
{
	if (file->table)
		munmap(file->table, file->size);
	lab_fd_close(file->fd);
	g_free(file);
}

PluginFile *lab_plugin_counts_new(const LabVmSpec *spec, GError **error)
{
	PluginFile *file = lab_plugin_file_new(sizeof(LabCountTable), error);

	if (!file)
		return NULL;
	LabCountTable *table = file->table;

	table->by_site = spec->counting == LAB_COUNT_SITES;
	for (int i = 0; i < LAB_OPCODE_LIMIT && spec->arch->opcodes[i].mask; i++)
		table->opcodes[i] = spec->arch->opcodes[i];
	return file;
}
