# SPDX-License-Identifier: GPL-2.0-or-later
"""What `meson install` lays out: the files, the manual pages and the shells' completion."""

import os
import pty
import re
import select
import shlex
import subprocess

import pytest

PAGES = ["man1/labctl.1", "man8/labd.8", "man5/labctl-scenario.5", "man5/lab.conf.5"]
KINDS = {"run", "check", "nightly"}
OPTION = r"(?m)^  (?:-\w, )?(--[\w-]+)"
# Each shell is typed into. It lists what is offered, and then shows the line as it stands.
SHELLS = {
    "bash": (["bash", "--norc", "-i"], "\t\t", """
        source /usr/share/bash-completion/bash_completion
        source {share}/bash-completion/completions/labctl
        bind -x '"\\C-t": printf "\\nLINE<%s>\\n" "$READLINE_LINE"; READLINE_LINE='
    """),
    "zsh": (["zsh", "-f", "-i"], "\t", """
        fpath=({share}/zsh/site-functions $fpath); autoload compinit; compinit -u -D
        show() {{ printf "\\nLINE<%s>\\n" "$BUFFER"; BUFFER=; }}
        bindkey -e; zle -N show; bindkey '^T' show; unsetopt list_ambiguous
    """),
}


@pytest.fixture(scope="module")
def prefix(module_lab):
    build, stage = module_lab.program.parent, module_lab.folder / "stage"
    # Left to itself, meson would build the unit tests as well.
    subprocess.run(["ninja", "-C", build, "programs", "manual"], check=True)
    subprocess.run(["meson", "install", "--no-rebuild", "-C", build, "--destdir", stage],
                   check=True)
    (program,) = stage.glob("**/bin/labctl")
    return program.parents[1]


@pytest.fixture(scope="module")
def options(module_lab):
    """Of each command, as its --help lists them."""
    commands = re.findall(r"^  (\w+)  ", module_lab("--help").stdout, re.M)
    assert "run" in commands
    return {name: set(re.findall(OPTION, module_lab(*name.split(), "--help").stdout))
            for name in commands + [f"submit {kind}" for kind in KINDS]}


def test_programs_agents_and_data_are_installed(lab, prefix):
    helpers = ["labvirt", "liblabplugin.so",
               "labagent-x86_64", "labagent-arm64", "labagent-ppc64le"]
    for path in "bin/labd", *(f"libexec/labctl/{name}" for name in helpers):
        assert os.access(prefix / path, os.X_OK), path
    for folder in "scenarios", "kernels", "images", "schemas", "lab/devices", "lab/suites":
        subprocess.run(["diff", "-r", lab.root / folder, prefix / "share/labctl" / folder],
                       check=True)


@pytest.mark.parametrize("scope", ["system", "user"])
def test_the_unit_starts_the_installed_labd_and_is_not_enabled(module_lab, prefix, scope):
    labd = "/" + str(prefix.relative_to(module_lab.folder / "stage") / "bin/labd")
    (unit,) = (prefix / "lib/systemd" / scope).iterdir()
    assert f"\nExecStart={labd}" in unit.read_text()


def manual(prefix, page):
    done = subprocess.run(["man", "--warnings", "--nh", "-l", prefix / "share/man" / page],
                          env={**os.environ, "MANWIDTH": "200", "LC_ALL": "C.UTF-8"},
                          capture_output=True, text=True, check=True)
    assert done.stderr == ""
    return done.stdout


@pytest.mark.parametrize("page", PAGES)
def test_a_page_has_a_name_and_no_markdown_left(prefix, page):
    subprocess.run(["lexgrog", prefix / "share/man" / page], check=True)
    assert not re.search(r"\|---|\]\(|```|\*\*\w|^ *@(page|section)", manual(prefix, page), re.M)


def test_the_pages_have_every_option_under_its_command(lab, prefix, options):
    commands = manual(prefix, "man1/labctl.1").partition("\nCOMMANDS\n")[2]
    common, *parts = re.split(r"^   labctl ([a-z]+(?: [a-z]+(?=\s))?)", commands, flags=re.M)
    sections = dict(zip(parts[::2], parts[1::2]))
    for command, names in options.items():
        assert names <= set(re.findall(r"--[\w-]+", common + sections[command])), command
    labd = subprocess.check_output([lab.program.with_name("labd"), "--help"], text=True)
    names = set(re.findall(OPTION, labd))
    assert "--config" in names <= set(re.findall(r"--[\w-]+", manual(prefix, "man8/labd.8")))


def test_the_pages_have_every_setting(lab, prefix):
    keys = set(re.findall(r"^#(\w+) =", (lab.root / "lab/lab.conf").read_text(), re.M))
    assert "cache" in keys <= set(re.findall(r"\w+", manual(prefix, "man5/lab.conf.5")))


def offered(lab, *words):
    return {line.split("\t")[0] for line in lab("--complete", *words).stdout.splitlines()}


def test_every_command_and_option_is_offered(lab, options):
    assert offered(lab, "") == {command.split()[0] for command in options}
    assert offered(lab, "submit", "") == KINDS
    for command, names in options.items():
        assert offered(lab, *command.split(), "-") == names


def test_values_are_offered(lab):
    shipped = {path.parent.name for path in lab.root.glob("scenarios/*/scenario.yaml")}
    (lab.folder / "state/runs/earlier").mkdir(parents=True)
    assert offered(lab, "run", "--aa", "") == shipped | {":files"}
    assert offered(lab, "check", "-s", "") == shipped | {":files"}
    assert offered(lab, "exec", "-a", "") == {"x86_64", "arm64", "ppc64le"}
    assert offered(lab, "exec", "--accel=") == {"auto", "kvm", "tcg"}
    assert offered(lab, "exec", "--profile", "") == {
        "timing", "debug", "general", "general-debug"}
    assert offered(lab, "exec", "--kernel", "") > {"debian", "linux-6.12", ":files"}
    assert offered(lab, "report", "-f", "") == {"text", "html", "json", "junit", "kcidb", "mail",
                                                "lcov"}
    assert offered(lab, "report", "") == {"last", "earlier", ":folders"}


@pytest.mark.parametrize("words", [[], ["nothing", ""], ["run", "--trials", ""],
                                   ["run", "--nothing=x"], ["exec", "--", "ls", "-"]])
def test_nothing_is_offered_where_nothing_is_known(lab, words):
    assert offered(lab, *words) == set()


@pytest.fixture(scope="module", params=SHELLS)
def press_tab(request, module_lab, prefix):
    """Types a line and a tab, and gives the line as completed, and the screen."""
    argv, tab, script = SHELLS[request.param]
    module_lab.write("start", script.format(share=shlex.quote(str(prefix / "share"))))
    module_lab.write("my patch.diff", "")
    env = {**module_lab.env, "TERM": "dumb", "HOME": str(module_lab.folder),
           "PATH": f"{module_lab.program.parent}:{os.environ['PATH']}"}
    ours, theirs = pty.openpty()

    def send(keys, until):
        os.write(ours, keys.encode())
        screen = ""
        while not re.search(until, screen):
            assert select.select([ours], [], [], 60)[0], screen
            screen += os.read(ours, 65536).decode(errors="replace")
        return re.search(until, screen)[1], screen

    with subprocess.Popen(["setsid", "--ctty", *argv], stdin=theirs, stdout=theirs, stderr=theirs,
                          env=env, cwd=module_lab.folder) as shell:
        try:
            send("source ./start; PS1=$((6 * 7))'> '\n", r"(42> )")
            yield lambda line, listing=False: send(
                line + (tab if listing else "\t") + "\x14", r"LINE<(.*)>\r?\n")
        finally:
            shell.kill()
            os.close(ours)
            os.close(theirs)


@pytest.mark.parametrize("typed, completed", [
    ("labctl tri", "labctl triage "),
    ("labctl run --callg", "labctl run --callgraph "),
    ("labctl run vfio-rev", "labctl run vfio-revoke-fork "),
    ("labctl run --arch pp", "labctl run --arch ppc64le "),
    ("labctl report last --format=ju", "labctl report last --format=junit "),
    ("labctl exec --patch my", "labctl exec --patch my\\ patch.diff "),
    ("labctl exec --patch=my", "labctl exec --patch=my\\ patch.diff "),
])
def test_a_shell_completes(press_tab, typed, completed):
    assert press_tab(typed)[0] == completed


def test_a_shell_lists_what_is_ambiguous(press_tab):
    screen = press_tab("labctl re", listing=True)[1]
    assert "replay" in screen and "report" in screen and "triage" not in screen
