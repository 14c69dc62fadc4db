# SPDX-License-Identifier: GPL-2.0-or-later
"""What `labctl bisect` refuses before it builds a kernel. tests/full has the real bisections."""

import json
import subprocess

import pytest

ENDS = ("--good", "old", "--bad", "new")
CASES = "cases: [{name: c, run: 'true'}]\n"


@pytest.fixture
def lab(lab):
    """Its folder is a repository, in which `stray` shares no history with `old` and `new`."""
    script = "".join(
        f"commit refs/heads/{name}\ncommitter Lab <lab@example.org> 1 +0000\n"
        f"data {len(name)}\n{name}\n{parent}"
        for name, parent in (("old", ""), ("new", "from refs/heads/old\n"), ("stray", ""))
    )
    subprocess.run(["git", "init", "-q"], cwd=lab.folder, check=True)
    subprocess.run(
        ["git", "fast-import", "--quiet"], cwd=lab.folder, input=script, text=True, check=True
    )
    lab.write("s.yaml", "kernels: {}\n" + CASES)
    return lab


def refusal(lab, *args, **options):
    done = lab("bisect", "s.yaml", *args, status=2, **options)
    assert done.stdout == ""
    return done.stderr


@pytest.mark.parametrize(
    "args, words",
    [
        (("--good", "old"), "name both ends"),
        (("--good", "old", "--bad", "nwe"), 'has no commit "nwe"'),
        (("--good=--all", "--bad", "new"), 'has no commit "--all"'),
        (("--good", "new^", "--bad", "old"), "the same commit"),
        (("--good", "new", "--bad", "old"), "swap them"),
        (("--good", "stray", "--bad", "new"), "share no history"),
        ((*ENDS, "--tree", "missing"), "name it by --tree"),
        ((*ENDS, "--skip", "old..nwe"), "old..nwe"),
        ((*ENDS, "--metric", "op"), "needs a measured case"),
        ((*ENDS, "--metric", "op", "--signature", "oops"), "one target"),
        ((*ENDS, "--build", "--fix"), "a target of its own"),
        ((*ENDS, "--signature", ""), "--signature is empty"),
        ((*ENDS, "--case", "d"), "--case"),
        ((*ENDS, "--arch", "x86_64", "--arch", "arm64"), "one of x86_64, arm64 by --arch"),
    ],
)
def test_bad_input_is_named_and_leaves_no_folder(lab, args, words):
    assert words in refusal(lab, *args)
    assert not (lab.folder / "state").exists()


def test_git_variables_of_a_hook_do_not_redirect_it(lab):
    error = refusal(lab, "--good", "new", "--bad", "old", env={"GIT_DIR": str(lab.folder / "no")})
    assert "swap them" in error


def test_folder_with_other_files_is_left_alone(lab):
    kept = lab.write("out/runs/mine", "text")
    assert "neither empty nor a bisection" in refusal(lab, *ENDS, "--out", "out", "--restart")
    assert kept.read_text() == "text"


def test_steps_are_not_taken_from_another_bisection(lab):
    """The commits are empty, so a bisection that is let through stops at its first kernel."""
    command = (*ENDS, "--out", "out")
    state = lab.folder / "out" / "state.json"
    lab.write("s.yaml", "kernels: {}\nfiles: [helper.sh]\n" + CASES)
    lab.write("helper.sh", "true\n")
    assert "Comparing the ends" in refusal(lab, *command)
    assert "Comparing the ends" in refusal(lab, *command)

    lab.write("helper.sh", "false\n")
    assert "other commits, options or files" in refusal(lab, *command)
    state.write_text(json.dumps({**json.loads(state.read_text()), "format": 99}))
    assert "does not know" in refusal(lab, *command)
    state.write_text("{")
    assert "is damaged" in refusal(lab, *command)
    assert "Comparing the ends" in refusal(lab, *command, "--restart")
