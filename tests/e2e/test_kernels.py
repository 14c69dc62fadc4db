# SPDX-License-Identifier: GPL-2.0-or-later
"""Real kernel sources and images, as far as they need no build of their own."""

import pytest


def scenario(lab, kernels):
    return lab.write("scenario.yaml", f"kernels: {kernels}\ncases: [{{name: c, run: 'true'}}]\n")


def test_patch_that_does_not_apply_names_file_and_hunk(lab):
    lab.write("fix.patch", "--- a/mm/memory.c\n+++ b/mm/memory.c\n@@ -9,2 +9,2 @@\n-a\n+b\n c\n")
    path = scenario(lab, "{source: linux-6.12, patched: {patches: [fix.patch]}}")
    error = lab("run", path, status=2).stderr
    assert "fix.patch does not apply: hunk 1 of mm/memory.c, at line 9" in error


def test_option_that_kconfig_drops_is_named(lab):
    path = scenario(lab, "{source: linux-6.12, config: [CONFIG_TCP_CONG_BBR=y]}")
    assert "Kconfig dropped CONFIG_TCP_CONG_BBR=y" in lab("run", path, status=2).stderr


@pytest.mark.parametrize(
    "kernels, words",
    [
        ("{source: debian, config: [CONFIG_KASAN=y]}", "lacks CONFIG_KASAN=y"),
        ("{source: 'debian:busybox-static'}", "neither a kernel tree nor"),
    ],
)
def test_unfit_package_is_refused(lab, kernels, words):
    assert words in lab("run", scenario(lab, kernels), status=2).stderr


def test_prebuilt_kernel_gets_its_modules(lab):
    path = lab.write(
        "scenario.yaml",
        """
kernels: {source: debian, config: [CONFIG_VFIO_PCI=y]}
machine: {modules: [brd]}
trials: 1
cases: [{name: c, run: "test -b /dev/ram0 && test -d /sys/bus/pci/drivers/vfio-pci"}]
""",
    )
    case = lab.cases(lab.json("run", path))["c"]
    assert case["patched"]["outcomes"] == {"ok": 1}
