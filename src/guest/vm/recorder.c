/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Our plugin marks each block as it runs. A QEMU without plugins logs each block that it translates
 * instead. That is slower, and counts the whole of a block that a fault cut short.
 */
#include "recorder.h"
#include "backend.h"
#include "plugin.h"

#include <inttypes.h>
#include <sys/mman.h>
#include <sys/stat.h>

#define LINE_LIMIT 128 /* of the log; only a disassembler's text goes beyond it */

struct Recorder {
	PluginFile *file; /* a LabBlockTable, or the log */
	gsize taken;	  /* of the log */
};

void lab_qemu_add_block_log(LabStrings *argv)
{
	lab_strings_add(argv, "-d", "in_asm", "-dfilter", NULL);
	lab_strings_addf(argv, "%#" PRIx64 "..%#" PRIx64, LAB_KERNEL_SPACE, UINT64_MAX);
	lab_strings_add(argv, "-D", NULL);
	lab_strings_addf(argv, "/proc/self/fd/%d", LAB_QEMU_FD_RECORDS);
}

Recorder *lab_recorder_new(const LabEmulator *emulator, GError **error)
{
	PluginFile *file = lab_plugin_file_new(emulator->plugin ? sizeof(LabBlockTable) : 0, error);

	return file ? g_memdup2(&(Recorder){ file, 0 }, sizeof(Recorder)) : NULL;
}

void lab_recorder_free(Recorder *recorder)
{
	lab_plugin_file_free(recorder->file);
	g_free(recorder);
}

int lab_recorder_fd(const Recorder *recorder)
{
	return recorder->file->fd;
}

static void add_byte(LabBlock *block, const char *digits)
{
	if (block->known < LAB_BLOCK_BYTES)
		block->bytes[block->known++] = lab_hex_byte(digits);
	block->size++;
}

/*
 * The code on a line of the log. Single blanks separate bytes, or little-endian words, and two end
 * them. A QEMU without a disassembler prints the bytes in a row instead.
 *
 *   0xffffffff8265dae0:  48 89 e5                 movq     %rsp, %rbp
 *   0xffff800080010a04:  d503201f  nop
 *   OBJD-T: 4889e5
 */
static void parse_line(const char *line, LabBlock *block)
{
	gboolean in_a_row = g_str_has_prefix(line, "OBJD-T: ");
	const char *code = strchr(line, ':');

	if (!code || !(in_a_row || g_str_has_prefix(line, "0x")))
		return;
	if (!block->address)
		block->address = g_ascii_strtoull(line, NULL, 16);
	code += 1 + strspn(code + 1, " ");
	for (gsize digits; (digits = strspn(code, "0123456789abcdef") & ~1U);) {
		for (gsize i = 0; i < digits; i += 2)
			add_byte(block, code + (in_a_row ? i : digits - 2 - i));
		code += digits + (code[digits] == ' ');
	}
}

gsize lab_recorder_parse_log(const char *text, gsize length, GArray *blocks)
{
	LabBlock block = { .ran = 1 };
	const char *line = text, *used = text;

	for (const char *end; (end = memchr(line, '\n', length - (gsize)(line - text)));
	     line = end + 1) {
		char copy[LINE_LIMIT] = "";

		memcpy(copy, line, MIN((gsize)(end - line), sizeof(copy) - 1));
		parse_line(copy, &block);
		if (*copy)
			continue;
		if (block.size)
			g_array_append_val(blocks, block);
		block = (LabBlock){ .ran = 1 };
		used = end + 1;
	}
	return (gsize)(used - text);
}

static void take_marked(LabBlockTable *table, GArray *blocks)
{
	guint64 count = MIN(__atomic_load_n(&table->count, __ATOMIC_RELAXED), LAB_BLOCK_LIMIT);

	for (LabBlock *block = table->blocks; block < table->blocks + count; block++)
		if (__atomic_exchange_n(&block->ran, 0, __ATOMIC_ACQUIRE))
			g_array_append_val(blocks, *block);
}

static void take_logged(Recorder *recorder, GArray *blocks)
{
	struct stat status;

	if (fstat(recorder->file->fd, &status) < 0 || (gsize)status.st_size <= recorder->taken)
		return;
	gsize size = (gsize)status.st_size;
	char *text = mmap(NULL, size, PROT_READ, MAP_SHARED, recorder->file->fd, 0);

	if (text == MAP_FAILED)
		return;
	recorder->taken +=
		lab_recorder_parse_log(text + recorder->taken, size - recorder->taken, blocks);
	munmap(text, size);
}

void lab_recorder_take(Recorder *recorder, GArray *blocks)
{
	if (recorder->file->table)
		take_marked(recorder->file->table, blocks);
	else
		take_logged(recorder, blocks);
}
