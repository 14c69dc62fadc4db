/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The blocks in the log of a QEMU without plugins. */
#include "recorder.h"

#define BLOCK(lines) "----------------\nIN: \n" lines "\n"

static void assert_block(const char *log, guint size, const char *hex)
{
	g_autoptr(GArray) blocks = g_array_new(FALSE, FALSE, sizeof(LabBlock));
	g_autoptr(GString) bytes = g_string_new(NULL);

	g_assert_cmpuint(lab_recorder_parse_log(log, strlen(log), blocks), ==, strlen(log));
	g_assert_cmpuint(blocks->len, ==, 1);
	const LabBlock *block = (const LabBlock *)blocks->data;

	lab_hex_append(bytes, block->bytes, block->known);
	g_assert_cmphex(block->address, ==, 0xffff800000001000);
	g_assert_cmpuint(block->size, ==, size);
	g_assert_cmpstr(bytes->str, ==, hex);
}

static void each_disassembler_gives_the_bytes_in_memory_order(void)
{
	assert_block(BLOCK("0xffff800000001000:  48 be 58 65 6e 56 4d 4d  movabsq  $0x1, %rsi\n"
			   "0xffff800000001008:  58 65\n"
			   "0xffff80000000100a:  48 01 c8                 addq     %rcx, %rax\n"),
		     13, "48be58656e564d4d58654801c8");
	assert_block(BLOCK("0xffff800000001000:  91000421  add      x1, x1, #1\n"
			   "0xffff800000001004:  14000002  b        #0xffff80000000100c\n"),
		     8, "2104009102000014");
	assert_block(BLOCK("0xffff800000001000:  \nOBJD-T: 4889e5\nOBJD-T: c3\n"), 4, "4889e5c3");
}

static void a_block_that_is_half_written_waits(void)
{
	const char *log = BLOCK("0xffff800000001000:  c3  retq\n") "IN: \n0xffff800000002000:  90";
	g_autoptr(GArray) blocks = g_array_new(FALSE, FALSE, sizeof(LabBlock));

	g_assert_true(
		g_str_has_prefix(log + lab_recorder_parse_log(log, strlen(log), blocks), "IN"));
	g_assert_cmpuint(blocks->len, ==, 1);
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/each-disassembler-gives-the-bytes-in-memory-order",
			each_disassembler_gives_the_bytes_in_memory_order);
	g_test_add_func("/a-block-that-is-half-written-waits", a_block_that_is_half_written_waits);
	return g_test_run();
}
