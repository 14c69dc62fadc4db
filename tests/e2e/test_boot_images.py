"""What follows from the configuration of a bare boot image."""

import json
import shutil
import struct
from pathlib import Path

import pytest


def scenario(lab, source, command="true", **more):
    return lab.write("s.yaml", json.dumps({
        "kernels": {"source": str(source)}, "trials": 1,
        "cases": [{"name": "a", "run": command}], **more}))


@pytest.fixture(scope="module")
def built(module_lab):
    """The folder of a kernel in a run, and its release."""
    folder = Path(module_lab.json("run", scenario(module_lab, "linux-6.12"))["dir"])
    (kernel,) = folder.glob("*/kernels/0")
    return kernel, json.loads((kernel / "build.json").read_text())["release"]


def bare_image(lab, built, more_config=""):
    kernel, release = built
    lab.write(f"config-{release}", (kernel / "config").read_text() + more_config)
    return shutil.copy(kernel / "kernel", lab.folder / "vmlinux")


def test_a_module_that_it_cannot_load_is_refused(lab, built):
    path = scenario(lab, bare_image(lab, built), machine={"modules": ["vfio-pci", "brd"]})
    assert "machine.modules names brd, but" in lab("run", path, status=2).stderr


@pytest.mark.parametrize("option, count", [("", 0), ("CONFIG_KASAN=y\n", 1)])
def test_only_a_kasan_kernel_is_told_to_keep_reporting(lab, built, option, count):
    done = lab("exec", "-k", bare_image(lab, built, option), "cat /proc/cmdline")
    assert done.stdout.split().count("kasan_multi_shot") == count


def test_a_kernel_whose_notes_claim_another_alignment_boots(lab, built):
    """Linux 5.10 comes out like this with the assemblers of Fedora, Arch and conda."""
    path = Path(bare_image(lab, built))
    data = bytearray(path.read_bytes())
    start, size, count = struct.unpack_from("<Q14xHH", data, 32)
    (notes,) = (at for at in range(start, start + size * count, size) if data[at] == 4)
    struct.pack_into("<Q", data, notes + 48, 8)
    path.chmod(0o644)
    path.write_bytes(data)
    assert lab("exec", "-k", path, "uname").stdout == "Linux\n"
    assert path.read_bytes() == data
