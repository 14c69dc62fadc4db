/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Source lines, with this program for a vmlinux. */
#include "common.h"
#include "tree/include/tree.h"

#include <dlfcn.h>
#include <link.h>

static LabSymbols *open_self(void)
{
	g_autoptr(GError) error = NULL;
	LabSymbols *symbols = lab_symbols_open("/proc/self/exe", &error);

	g_assert_no_error(error);
	return symbols;
}

static LabFrame *frame_of(const char *name, void (*function)(Call *), Call *call)
{
	LabFrame *frame = lab_frame_new();

	function(call);
	frame->function = g_strdup(name);
	frame->offset = (gint64)(call->returns_to - call->function);
	return frame;
}

static void test_return_address_gives_the_call(void)
{
	g_autoptr(LabSymbols) symbols = open_self();
	Call call;
	g_autoptr(LabFrame) frame = frame_of("tree_plain", tree_plain, &call);

	g_assert_true(lab_symbols_locate(symbols, frame));
	g_assert_cmpstr(frame->file, ==, "init/main.c");
	g_assert_cmpint(frame->line, ==, call.line);
	g_assert_cmpuint(frame->inlined->len, ==, 0);
}

static void test_inlined_calls_are_listed(void)
{
	g_autoptr(LabSymbols) symbols = open_self();
	Call call;
	g_autoptr(LabFrame) frame = frame_of("tree_inlining", tree_inlining, &call);
	g_autofree char *wanted =
		g_strdup_printf("tree_inlined include/tree.h:%d", call.inlined_line);

	g_assert_true(lab_symbols_locate(symbols, frame));
	g_assert_cmpstr(frame->file, ==, "init/main.c");
	g_assert_cmpint(frame->line, ==, call.line);
	g_assert_cmpstrv(lab_strings_argv(frame->inlined), LAB_ARGV(wanted));
}

static void test_doubtful_frames_get_no_line(void)
{
	g_autoptr(LabSymbols) symbols = open_self();
	const LabFrame frames[] = {
		{ .function = "twin", .offset = 1 },
		{ .function = "absent", .offset = 1 },
		{ .function = "tree_plain", .offset = 100000 },
		{ .function = "tree_plain", .offset = 1, .module = "ext4" },
	};

	for (gsize i = 0; i < G_N_ELEMENTS(frames); i++) {
		LabFrame frame = frames[i];

		g_assert_false(lab_symbols_locate(symbols, &frame));
		g_assert_null(frame.file);
	}
}

static void test_address_gives_its_function(void)
{
	g_autoptr(LabSymbols) symbols = open_self();
	struct link_map *map;
	Dl_info info;

	g_assert_true(dladdr1(tree_plain, &info, (void **)&map, RTLD_DL_LINKMAP));
	g_autofree char *name =
		lab_symbols_function_at(symbols, (uintptr_t)tree_plain - map->l_addr + 1);

	g_assert_cmpstr(name, ==, "tree_plain");
	g_assert_null(lab_symbols_function_at(symbols, G_MAXUINT64));
}

static void test_resolved_frames_can_be_applied_later(void)
{
	g_autoptr(LabSymbols) symbols = open_self();
	Call call;
	g_autoptr(LabFrame) frame = frame_of("tree_plain", tree_plain, &call);
	g_autofree char *text =
		g_strdup_printf("BUG: odd\nCall Trace:\n tree_plain+0x%x/0x100\n absent+0x1/0x2\n",
				(int)frame->offset);
	g_autoptr(LabLog) live = parse(text, NULL);
	g_autoptr(LabLog) later = parse(text, NULL);
	g_autoptr(json_object) resolved = lab_symbols_resolve(symbols, live);

	lab_klog_apply(later, resolved);
	const LabFinding *finding = finding_at(later, 0);

	g_assert_cmpstr(finding->title, ==, "BUG: odd in tree_plain");
	g_assert_cmpint(((LabFrame *)finding->frames->pdata[0])->line, ==, call.line);
	g_assert_null(((LabFrame *)finding->frames->pdata[1])->file);
}

static void test_true_names_move_the_blame(void)
{
	g_autofree char *text = load("arm64-6.12-panic.log");
	g_autoptr(LabLog) log = parse(text, CONSOLE);
	g_autoptr(json_object) resolved =
		json_tokener_parse("[{'printed': 'add_taint+0x0', 'function': 'panic', 'offset': "
				   "80, 'file': 'kernel/panic.c'},"
				   " {'printed': 'lkdtm_WARNING+0x0', 'function': 'lkdtm_PANIC', "
				   "'offset': 20, 'file': 'bugs.c'}]");

	lab_klog_apply(log, resolved);
	g_assert_cmpstr(finding_at(log, 0)->title, ==, "kernel panic: dumptest in lkdtm_PANIC");
	g_assert_cmpstr(((LabFrame *)finding_at(log, 0)->frames->pdata[0])->function, ==,
			"lkdtm_PANIC");
}

static void test_other_files_are_refused(void)
{
	for (const char *const *path = LAB_ARGV(LOGS "/arm64-6.12-bug.log", LOGS, LOGS "/absent");
	     *path; path++) {
		g_autoptr(GError) error = NULL;

		g_assert_null(lab_symbols_open(*path, &error));
		g_assert_error(error, LAB_ERROR, LAB_ERROR_INPUT);
	}
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/symbols/return-address-gives-the-call",
			test_return_address_gives_the_call);
	g_test_add_func("/symbols/inlined-calls-are-listed", test_inlined_calls_are_listed);
	g_test_add_func("/symbols/doubtful-frames-get-no-line", test_doubtful_frames_get_no_line);
	g_test_add_func("/symbols/address-gives-its-function", test_address_gives_its_function);
	g_test_add_func("/symbols/resolved-frames-can-be-applied-later",
			test_resolved_frames_can_be_applied_later);
	g_test_add_func("/symbols/true-names-move-the-blame", test_true_names_move_the_blame);
	g_test_add_func("/symbols/other-files-are-refused", test_other_files_are_refused);
	return g_test_run();
}
