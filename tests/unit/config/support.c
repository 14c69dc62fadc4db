/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "support.h"

#include <unistd.h>

const char full_scenario[] =
	"version: 1\n"
	"name: full\n"
	"description: All of it.\n"
	"arch: [amd64, ppc64]\n"
	"covers: [mm/, 'arch/*/mm/*']\n"
	"kernels:\n"
	"  source: linux-6.12\n"
	"  profile: timing\n"
	"  compiler: clang-14\n"
	"  config: [CONFIG_A=y, '# CONFIG_B is not set', own.config, whole.config]\n"
	"  instrument: [a.patch, [a.patch, b.patch]]\n"
	"  baseline: {revert: [b.patch, HEAD~2], cmdline: quiet}\n"
	"  patched: [{name: v1, patches: a.patch, config: CONFIG_C=1}, {source: linux-7.3}]\n"
	"machine:\n"
	"  cpus: ${cpus}\n"
	"  memory: 1 GiB\n"
	"  cmdline: a=b\n"
	"  devices: [{type: qxl, bind: vfio-pci}, edu]\n"
	"  topology: {sockets: 1, threads: 2}\n"
	"  numa: 2\n"
	"  options: [a=b]\n"
	"  qemu_args: [-d, guest_errors]\n"
	"  modules: brd\n"
	"  boot_timeout: 2m\n"
	"programs: [a.c, {name: b, sources: [a.c], flags: -DX}, {makefile: Makefile, outputs: c}]\n"
	"files: [tree, a.c]\n"
	"packages: bash\n"
	"kselftest: ['mm:cow', size]\n"
	"setup: first\n"
	"params: {cpus: 2}\n"
	"trials: 4\n"
	"budget: 50\n"
	"requires: {config: CONFIG_KSM, min_kernel: 5.10}\n"
	"ignore: one\n"
	"collect: /tmp/a\n"
	"cases:\n"
	"  - &fault\n"
	"    name: fault\n"
	"    run: a\n"
	"    timeout: 500ms\n"
	"    expect: {outcome: SIGBUS, process: a, code: BUS_ADRERR}\n"
	"    claim: fixed\n"
	"    evidence: [{kprobe: f, filter: x > 1}, {message: 'a+', side: patched}]\n"
	"  - <<: *fault\n"
	"    name: cost\n"
	"    expect: ok\n"
	"    setup: second\n"
	"    profile: debug\n"
	"    params: {cpus: [2, 128], size: [4K, 8K]}\n"
	"    machine: {memory: 2048M}\n"
	"    requires: {config: CONFIG_X=n, max_kernel: 6.12}\n"
	"    ignore: [two]\n"
	"    collect: [/tmp/b]\n"
	"    accept: {op: 50%}\n"
	"    measure:\n"
	"      {clock: [instructions, wall], threshold: 1%, metrics: op, counters: ipi.call,\n"
	"       warmup: 1, repeat: 3, callgraph: True, pin: yes,\n"
	"       patterns: {name: rate, regex: '([0-9]+)', unit: ops/s, higher: on}}\n"
	"per_arch:\n"
	"  ppc64el:\n"
	"    machine: {mmu: hash, page_size: 64K, firmware: slof, cpu: POWER9,\n"
	"              devices: {type: ivshmem, size: 128M, bind: vfio-pci}}\n";

void put(const char *path, const char *text)
{
	g_autofree char *dir = g_path_get_dirname(path);

	g_assert_true(lab_dir_make(dir, NULL));
	unlink(path); /* GLib does not truncate a file that it writes in place. */
	g_assert_true(g_file_set_contents_full(path, text, -1, 0, 0644, NULL));
}

int run_in_scratch(void)
{
	g_autofree char *dir = g_dir_make_tmp("config-XXXXXX", NULL);

	g_assert_nonnull(dir);
	g_assert_no_errno(chdir(dir));
	g_setenv("HOME", dir, TRUE);
	g_unsetenv("XDG_CONFIG_HOME");
	for (const char *const *path = LAB_ARGV("a.patch", "b.patch", "a.c", "test.c", "Makefile",
						"tree/Makefile", "tree/Kconfig");
	     *path; path++)
		put(*path, "\n");
	put("own.config", "# A comment.\r\nCONFIG_D=\"a b\"\r\n# CONFIG_E is not set\r\n");
	put("whole.config", "#\n# Automatically generated file; DO NOT EDIT.\n#\nCONFIG_F=y\n");
	put("bad.config", "CONFIG_A=y\nKSM=y\n");
	int status = g_test_run();

	g_assert_true(lab_remove(dir, NULL));
	return status;
}

GPtrArray *parse(const char *text, const LabOverrides *overrides, GError **error)
{
	g_autoptr(LabEnv) env = lab_env_new();
	g_autoptr(LabStrings) x86 = lab_strings_new();
	LabOverrides chosen = overrides ? *overrides : (LabOverrides){ 0 };

	lab_strings_add(x86, "x86_64", NULL);
	if (!chosen.arches && !strstr(text, "\narch:"))
		chosen.arches = x86;
	return lab_config_parse_scenario(env, "s.yaml", text, &chosen, error);
}

void assert_member(json_object *json, const char *path, const char *expected)
{
	g_autofree char *pointer = g_strdelimit(g_strconcat("/", path, NULL), ".", '/');
	g_autofree char *cwd = g_get_current_dir();
	json_object *member = NULL;
	const char *text = "absent";

	if (json_pointer_get(json, pointer, &member) == 0)
		text = json_object_to_json_string_ext(member, JSON_C_TO_STRING_NOSLASHESCAPE);
	g_autoptr(GString) found = g_string_new(text);

	g_string_replace(found, cwd, ".", 0);
	g_strdelimit(found->str, "\"", '\'');
	if (!g_str_equal(found->str, expected))
		g_error("%s is %s, not %s", path, found->str, expected);
}

void assert_contains(const char *text, const char *part)
{
	if (!text || !strstr(text, part))
		g_error("\"%s\" is not in: %s", part, text ?: "nothing");
}
