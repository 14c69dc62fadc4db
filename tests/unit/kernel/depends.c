/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The options that bring one without a prompt. */
#include "lab/kernel.h"

static const char kconfig[] =
	"config BUS\n\tbool \"Bus\"\n"
	"config HELPER\n\tbool\n"
	"config FAR\n\tbool \"Far\"\n\tdepends on BUS\n\tselect HELPER\n"
	"config NEAR\n\tbool \"Near\"\n\tselect HELPER if !FAR\n"
	"config ALIEN\n\tbool \"Alien\"\n\tdepends on ARCH_X\n\tselect LONELY\n"
	"config LONELY\n\tbool\n"
	"config BOTH\n\tdef_bool BUS && NEAR\n"
	"config RING\n\tbool\n\tselect RING\n";

static char *read_kconfig(const char *path, void *data)
{
	return g_strdup(kconfig);
}

static void assert_lines(const char *symbol, guint variant, const char *expected)
{
	g_autoptr(LabDepends) depends = lab_depends_read(lab_arch_at(0), read_kconfig, NULL);
	g_autoptr(GHashTable) config = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(LabStrings) symbols = lab_strings_new();

	lab_strings_add(symbols, symbol, NULL);
	g_autoptr(LabStrings) lines = lab_depends_select(depends, config, symbols, variant);
	g_autofree char *text = lab_strings_join(lines, " ");

	g_assert_cmpstr(text, ==, expected);
}

static void the_cheapest_selector_comes_first(void)
{
	assert_lines("HELPER", 0, "CONFIG_NEAR=y");
	assert_lines("HELPER", 1, "CONFIG_FAR=y CONFIG_BUS=y");
}

static void a_default_brings_its_conditions(void)
{
	assert_lines("BOTH", 0, "CONFIG_BUS=y CONFIG_NEAR=y");
}

static void what_cannot_be_had_gives_nothing(void)
{
	assert_lines("LONELY", 0, "");
	assert_lines("RING", 0, "");
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/the-cheapest-selector-comes-first", the_cheapest_selector_comes_first);
	g_test_add_func("/a-default-brings-its-conditions", a_default_brings_its_conditions);
	g_test_add_func("/what-cannot-be-had-gives-nothing", what_cannot_be_had_gives_nothing);
	return g_test_run();
}
