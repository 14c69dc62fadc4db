/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The file of the blocks that a trial ran. */
#include "lab/coverage.h"

#include <fcntl.h>
#include <gelf.h>
#include <inttypes.h>

#define FILE_LIMIT (512 * LAB_MIB)

typedef struct {
	guint64 start, end;
} Span;

/* From the first to the last byte of code. Empty if there is no such file. */
static Span code_of(const char *vmlinux)
{
	g_auto(LabFd) fd = vmlinux ? open(vmlinux, O_RDONLY | O_CLOEXEC) : -1;
	Span span = { G_MAXUINT64, 0 };
	GElf_Shdr header;

	elf_version(EV_CURRENT);
	Elf *elf = elf_begin(fd, ELF_C_READ, NULL);

	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_EXECINSTR) ||
		    header.sh_addr < LAB_KERNEL_SPACE)
			continue;
		span.start = MIN(span.start, header.sh_addr);
		span.end = MAX(span.end, header.sh_addr + header.sh_size);
	}
	elf_end(elf);
	return span;
}

static int by_address(const void *left, const void *right)
{
	const LabBlock *a = left, *b = right;

	return a->address == b->address ? memcmp(a, b, sizeof(*a)) :
	       a->address < b->address	? -1 :
					  1;
}

static void put_block(GString *text, const LabBlock *block)
{
	char line[64];

	g_string_append_len(text, line,
			    g_snprintf(line, sizeof(line), "%" PRIx64 " %x%s", block->address,
				       block->size, block->known ? " " : ""));
	lab_hex_append(text, block->bytes, block->known);
	g_string_append_c(text, '\n');
}

/* Whether `block` can stand for `next` too, once it has been lengthened here. */
static gboolean absorb(LabBlock *block, const LabBlock *next)
{
	guint64 size = next->address - block->address + next->size;

	if (block->known || next->known)
		return !memcmp(block, next, sizeof(*block));
	if (next->address > block->address + block->size || size > G_MAXUINT16)
		return FALSE;
	block->size = MAX(block->size, (uint16_t)size);
	return TRUE;
}

gboolean lab_blocks_write(GArray *blocks, const char *vmlinux, const char *path, GError **error)
{
	g_autoptr(GString) text = g_string_new(NULL);
	Span code = code_of(vmlinux);
	LabBlock open = { 0 };

	g_array_sort(blocks, by_address);
	for (guint i = 0; i < blocks->len; i++) {
		LabBlock block = g_array_index(blocks, LabBlock, i);

		if (block.address >= code.start && block.address < code.end)
			block.known = 0;
		if (open.size && absorb(&open, &block))
			continue;
		if (open.size)
			put_block(text, &open);
		open = block;
	}
	if (open.size)
		put_block(text, &open);
	return lab_file_write_gzip(path, text->str, text->len, error);
}

GArray *lab_blocks_read(const char *path, GError **error)
{
	g_autoptr(GString) text = lab_file_read_gzip(path, FILE_LIMIT, error);
	g_autoptr(GArray) blocks = lab_blocks_new();

	if (!text)
		return NULL;
	for (char *at = text->str; *at; at++) {
		LabBlock block = { .address = g_ascii_strtoull(at, &at, 16), .ran = 1 };

		block.size = (uint16_t)g_ascii_strtoull(at, &at, 16);
		for (at += *at == ' '; g_ascii_isxdigit(at[0]) && g_ascii_isxdigit(at[1]) &&
				       block.known < LAB_BLOCK_BYTES;
		     at += 2)
			block.bytes[block.known++] = lab_hex_byte(at);
		if (*at != '\n') {
			lab_fail(error, LAB_ERROR_INPUT, "%s:%u: this is no block of code", path,
				 blocks->len + 1);
			return NULL;
		}
		g_array_append_val(blocks, block);
	}
	return g_steal_pointer(&blocks);
}
