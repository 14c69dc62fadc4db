# SPDX-License-Identifier: GPL-2.0-or-later
"""What a scenario brings along works in a real guest."""

SCENARIO = """\
kernels: {source: "debian:linux-image-cloud-amd64"}
arch: [x86_64]
packages: [bash, libnuma-dev]
programs:
  - {name: nodes, sources: [main.c, count.c], flags: [-DLABEL=nodes, -lnuma]}
  - {makefile: tool/Makefile}
files: [check.sh, data]
trials: 1
cases:
  - {name: all, run: ./check.sh}
"""

FILES = {
    "count.h": "int count(void);\n",
    "count.c": "#include <numa.h>\nint count(void) { return numa_num_configured_nodes(); }\n",
    "main.c": """\
#include <stdio.h>
#include "count.h"
#define QUOTE(word) #word
#define TEXT(word) QUOTE(word)
int main(void) { printf("%s=%d\\n", TEXT(LABEL), count()); }
""",
    "tool/Makefile": "CFLAGS = -DANSWER=42\nanswer:\n",
    "tool/answer.c": '#include <stdio.h>\nint main(void) { printf("%d\\n", ANSWER); }\n',
    "data/deep/word": "brought\n",
    "check.sh": """\
#!/usr/bin/env bash
words=("$(nodes)" "$(answer)" "$(< data/deep/word)" "$(id -un)")
echo "${words[*]}"
for link in /lab/busybox/*; do echo "${link##*/}"; done | sort > linked
{ busybox --list; echo lab-pause; echo sudo; } | sort | cmp - linked
""",
}


def test_programs_files_and_packages_work_in_the_guest(lab):
    for name, text in FILES.items():
        lab.write(name, text)
    (lab.folder / "check.sh").chmod(0o755)
    report = lab.json("run", lab.write("scenario.yaml", SCENARIO), "--out", "run")
    assert lab.cases(report)["all"]["patched"]["outcomes"] == {"ok": 1}
    outputs = {log.read_text() for log in (lab.folder / "run").rglob("stdout.log")}
    assert outputs == {"nodes=1 42 brought root\n"}


def test_a_program_that_does_not_compile_is_bad_input(lab):
    lab.write("broken.c", "int main(void)\n{\n\treturn missing;\n}\n")
    scenario = """\
kernels: {source: "debian:linux-image-cloud-amd64"}
arch: [x86_64]
programs: [broken.c]
cases: [{name: c, run: broken}]
"""
    result = lab("run", lab.write("scenario.yaml", scenario), status=2)
    assert "broken.c:3:16: error: 'missing' undeclared" in result.stderr


def test_a_guest_whose_files_were_not_all_unpacked_gives_no_result(lab):
    path = lab.write("s.yaml", 'kernels: {source: "debian:linux-image-cloud-amd64"}\n'
                     "arch: [x86_64]\ntrials: 1\ncases: [{name: c, run: 'true'}]\n")
    lab("run", path, "--out", "run")
    for initramfs in lab.folder.glob("run/*/kernels/*/initramfs"):
        damaged = initramfs.read_bytes() + b"the rest is missing!"
        initramfs.unlink()  # It is a link into the cache.
        initramfs.write_bytes(damaged)
    done = lab("replay", "run", status=None)
    assert done.returncode != 0
    assert "could not unpack all" in " ".join((done.stdout + done.stderr).split())
