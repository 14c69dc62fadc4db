# SPDX-License-Identifier: GPL-2.0-or-later
"""The shipped scenarios on ppc64le. They need one kernel built from source, Linux 7.3."""

import shutil

import pytest

HASH_FORK = "ppc-hash-vfio-fork"


def run(lab, name, *args, status=0):
    path = lab.root / "scenarios" / name
    return lab.cases(lab.json("run", path, "--arch", "ppc64le", *args, status=status))


@pytest.fixture(scope="module")
def hash_fork(module_lab):
    return run(module_lab, HASH_FORK)


def test_reading_an_inherited_bar_oopses_until_it_is_fixed(hash_fork):
    case = hash_fork["read-after-fork"]
    assert case["verdict"] == "fixed"
    assert set(case["baseline"]["outcomes"]) == {"oops"}
    assert set(case["patched"]["outcomes"]) == {"ok"}
    first = case["baseline"]["findings"][0]
    assert (first["kind"], first["function"]) == ("oops", "__hash_page_thp")


def test_a_crashed_guest_is_stopped_before_its_timeout(hash_fork):
    for trial in hash_fork["read-after-fork"]["baseline"]["trials"]:
        assert trial["outcome"] == "oops"
        assert not trial["dump_offset"], "a task dump means that the deadline ended it"


def test_the_manual_shows_the_mail_as_it_is(module_lab, hash_fork):
    mail = module_lab("report", "last", "--format", "mail").stdout
    story = mail[mail.index("  - With the patch"):mail.index("exit-after-fork: fixed")]
    assert "left no count" in story and story in (module_lab.root / "docs/mail.md").read_text()


def test_exiting_with_an_inherited_bar_is_fixed_too(hash_fork):
    assert hash_fork["exit-after-fork"]["verdict"] == "fixed"


def test_revocation_gives_sigbus_when_patched(hash_fork):
    assert set(hash_fork["revoke-before-fork"]["patched"]["outcomes"]) == {"sigbus"}


def test_without_huge_pages_the_case_is_inconclusive(lab):
    name = "read-after-fork"
    case = run(lab, HASH_FORK, "--case", name, "--param", "largest_page=64K", status=3)[name]
    assert case["verdict"] == "inconclusive"
    assert "vmf_insert_pfn_pmd" in case["reason"]
    for side in "baseline", "patched":
        assert set(case[side]["outcomes"]) == {"inconclusive"}


def test_smoke(lab):
    assert {case["verdict"] for case in run(lab, "smoke").values()} == {"pass"}


def test_the_demos_pause_point_fits_this_kernel_too(lab):
    demo = shutil.copytree(lab.root / "scenarios/vfio-revoke-fork", lab.folder / "demo")
    text = (demo / "scenario.yaml").read_text()
    lab.write("demo/scenario.yaml", text.replace("6.12", "7.3").replace("arm64", "ppc64le"))
    assert run(lab, demo)["revoke-during-fork"]["verdict"] == "fixed"
