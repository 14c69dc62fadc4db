# SPDX-License-Identifier: GPL-2.0-or-later
"""What labctl check reads and plans, in a tree that only looks like a kernel's."""

import gzip
import http.server
import json
import os
import re
import shutil
import subprocess
import threading

import pytest

FILES = {
    "Kconfig": 'source "drivers/Kconfig"\n',
    "Makefile": "",
    "Kbuild": "obj-y += mm/ drivers/\n",
    ".gitignore": "*.orig\n/*\n",
    "mm/Makefile": "obj-y := mmap.o util.o\n",
    "mm/mmap.c": "int mmap;\n",
    "mm/util.c": "int util;\n",
    "drivers/Makefile": "obj-$(CONFIG_TOYS) += toys/\n",
    "drivers/Kconfig": 'menuconfig TOYS\n\tbool "Toys"\n\thelp\n\t  if unsure, say N\n'
    'config ROPE\n\tbool "Rope"\nconfig FLOOR\n\tbool "Floor"\n'
    'if FLOOR\nsource "drivers/toys/Kconfig"\nendif\n',
    "drivers/toys/Kconfig": 'config YOYO\n\ttristate "Yo-yo"\n'
    "\tdepends on (ARCH_TOY || ROPE) && \\\n\t\t!WIND\n"
    'config KITE\n\tbool "Kite"\n\tdepends on ARCH_TOY\n',
    "drivers/toys/Makefile": "obj-$(CONFIG_YOYO) += yoyo.o\nyoyo-y := axle.o \\\n\tspin.o\n"
    "obj-$(CONFIG_KITE) += kite.o\n",
}
ALWAYS = ["syscalls", "core-costs", "smp-costs"]
IDENTITY = ("-c", "user.name=Lab", "-c", "user.email=lab@example.org")


class Tree:
    def __init__(self, lab):
        self.lab, self.path = lab, lab.folder / "linux"

    def git(self, *args, check=True):
        argv = ["git", "-C", self.path, *IDENTITY, *args]
        env = {**self.lab.env, "GIT_CONFIG_GLOBAL": os.devnull}
        done = subprocess.run(argv, env=env, capture_output=True, text=True, check=check)
        return done.stdout if check else done

    def id(self, ref):
        return self.git("rev-parse", ref).strip()

    def write(self, files):
        for path, text in files.items():
            self.lab.write(f"linux/{path}", text)

    def commit(self, subject, files):
        self.write(files)
        self.git("add", "-f", *files)
        self.git("commit", "-m", subject)

    def mbox(self, *flags):
        return self.git("format-patch", "--stdout", "--cover-letter", "--thread", *flags, "main")

    def plan(self, *args, **options):
        return self.lab.json("check", "--tree", self.path, "--dry-run", *args, **options)

    def refusal(self, *args, status=2):
        return self.plan(*args, status=status)["error"]

    def snapshot(self):
        return {path: path.read_bytes() for path in self.path.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def template(module_lab):
    tree = Tree(module_lab)
    tree.path.mkdir()
    tree.git("init", "--template=", "-b", "main")
    tree.commit("Start", FILES)
    tree.git("checkout", "--track", "-b", "topic", "main")
    tree.commit("mm: one", {"mm/util.c": "int util = 1;\n"})
    tree.commit("mm: two", {"mm/util.c": "int util = 2;\n"})
    return tree.path


@pytest.fixture
def tree(lab, template):
    shutil.copytree(template, lab.folder / "linux")
    lab.env["LABCTL_CACHE_DIR"] = str(lab.folder / "cache")
    return Tree(lab)


@pytest.fixture(autouse=True)
def lore(lab):
    """A table from message id to what the archive answers."""
    answers = {}

    class Archive(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            answer = answers.get(self.path.removeprefix("/all/").removesuffix("/t.mbox.gz"))
            self.send_response(200 if answer else 404)
            self.end_headers()
            self.wfile.write(answer or b"")

    with http.server.HTTPServer(("127.0.0.1", 0), Archive) as server:
        lab.env["LABCTL_LORE_URL"] = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield answers
        server.shutdown()


def first_id(mbox):
    return mbox.split("<", 1)[1].split(">", 1)[0]


def picked(plan):
    return [(group["scenario"], group["arch"]) for group in plan["plan"] if not group["tests"]]


def test_every_form_gives_the_same_plan_and_changes_nothing(lab, tree, lore):
    mbox = tree.mbox("--base=main")
    tree.git("format-patch", "--cover-letter", "-o", lab.folder / "out", "main")
    lore[first_id(mbox)] = gzip.compress(mbox.encode())
    (lab.folder / "t.gz").write_bytes(lore[first_id(mbox)])
    link = f"{lab.env['LABCTL_LORE_URL']}/linux-mm/{first_id(mbox)}/T/#u"
    trusted = [[], ["main..topic"], ["out"], sorted((lab.folder / "out").iterdir())]
    untrusted = [[lab.write("series", mbox)], ["t.gz"], ["-"], [first_id(mbox)], [link]]
    before = tree.snapshot()
    for args in trusted + untrusted:
        plan = tree.plan(*args, stdin=mbox)
        assert plan["series"]["subjects"] == ["mm: one", "mm: two"]
        assert plan["series"]["base"] == tree.id("main")
        assert plan["series"]["must_compile"] == ["mm/util.c"]
        assert plan["untrusted"] == (args in untrusted)
        assert [name for name, _ in picked(plan)] == ALWAYS
    assert tree.snapshot() == before


def test_uncommitted_and_new_files_count(tree):
    tree.write({"mm/mmap.c": "int x;\n", "mm/new.c": "int y;\n", "mm/a.orig": "z", "try.c": "z"})
    (tree.path / "mm/util.c").unlink()
    before = tree.snapshot()
    plan = tree.plan()
    assert tree.snapshot() == before
    assert plan["series"]["subjects"][-1] == "Uncommitted changes"
    assert plan["series"]["touched"] == ["mm/mmap.c", "mm/new.c", "mm/util.c"]
    assert plan["series"]["must_compile"] == ["mm/mmap.c", "mm/new.c"]
    why = {group["scenario"]: group["why"] for group in plan["plan"]}
    assert why["mmap-churn"].startswith("it covers mm/mmap.c")


def test_a_missing_base_has_a_cure(lab, tree):
    mbox = tree.mbox("--base=main").replace(tree.id("main"), "1" * 40)
    assert "is not in" in tree.refusal(lab.write("a.mbox", mbox))
    assert 'patch 1/2, "mm: one", does not apply' in tree.refusal("a.mbox", "--base", "topic")
    assert tree.plan("a.mbox", "--base", "main")["series"]["base_reason"] == "--base main"
    tree.git("branch", "--unset-upstream")
    assert "--base REF" in tree.refusal()
    assert "nothing to check" in tree.refusal("--base", "HEAD")
    assert tree.plan("HEAD")["series"]["subjects"] == ["mm: two"]


def test_a_thread_that_cannot_be_used_says_why(tree, lore):
    mbox = tree.mbox()
    lore["part@example.org"] = mbox[: mbox.rindex("\nFrom ")].encode()
    lore["cut@example.org"] = gzip.compress(mbox.encode())[:-20]
    lore["bot@example.org"] = b"<!doctype html><title>Are you human?</title>"
    assert "lacks patch 2/2" in tree.refusal("part@example.org")
    assert "cut short" in tree.refusal("cut@example.org")
    assert "bot filter" in tree.refusal("bot@example.org", status=4)
    assert "404" in tree.refusal("absent@example.org")


def test_paths_pick_architectures(tree):
    tree.commit("arm64", {"arch/arm64/mm/fault.c": "int a;\n"})
    assert picked(tree.plan("HEAD")) == [(name, "arm64") for name in ALWAYS]
    assert {arch for _, arch in picked(tree.plan())} == {"arm64", os.uname().machine}
    plan = tree.plan("--arch", "ppc64", "--scenario", "smoke", "--each")
    assert picked(plan) == [("each-patch", "ppc64le"), ("smoke", "ppc64le")]
    assert len(plan["plan"][0]["sides"]) == 4 and not plan["plan"][1]["suite"]


def test_options_come_from_makefiles_and_kconfig(tree):
    tree.commit("toys", {"drivers/toys/spin.c": "int a;\n", "drivers/toys/kite.c": "int b;\n"})
    options = tree.plan()["plan"][0]["options"]
    assert sorted(options) == [f"CONFIG_{name}=y" for name in ("FLOOR", "ROPE", "TOYS", "YOYO")]


@pytest.mark.parametrize("path", ["Documentation/a.rst", "tools/a.c", "arch/riscv/mm/init.c"])
def test_what_no_kernel_holds_is_not_a_pass(lab, tree, path):
    tree.commit("elsewhere", {path: "text\n"})
    report = lab.json("check", "HEAD", cwd=tree.path / "mm", status=3)
    assert report["verdict"] == "inconclusive" and report["results"] == []


def test_a_subject_stays_text(lab, tree):
    tree.commit("mm: \x1b[2Jthree", {"mm/util.c": "int util = 3;\n"})
    assert "3/3 mm: \\x1b[2Jthree" in lab("check", "--dry-run", cwd=tree.path).stdout


def test_as_a_pre_push_hook_of_a_work_tree(lab, tree):
    hook = f'#!/bin/sh\nexec "{lab.program}" check --dry-run --pre-push "$@"\n'
    lab.write("linux/.git/hooks/pre-push", hook).chmod(0o755)
    tree.git("clone", "--bare", "--single-branch", "-b", "main", ".", "../remote")
    tree.git("remote", "add", "-f", "origin", lab.folder / "remote")
    tree.git("worktree", "add", "../second", "-b", "second")
    tree.path = lab.folder / "second"
    assert "2/2 mm: two" in tree.git("push", "origin", "second")
    assert "Series" not in tree.git("push", "origin", ":second")
    tree.git("push", "origin", "HEAD~:main")
    assert "1/1 mm: two" in tree.git("push", "origin", "HEAD:main")


def test_as_a_series_check_of_b4(lab, tree, lore):
    tree.git("reset", "--hard", "main")
    tree.commit("docs", {"Documentation/a.rst": "text\n"})
    mbox = tree.mbox()
    cover = mbox[: mbox.rindex("\nFrom ")]

    def result(status):
        done = lab("check", "--b4", cwd=tree.path, stdin=cover, status=status)
        (entry,) = json.loads(done.stdout)
        assert (entry["tool"], entry["status"]) == ("labctl", "warn")
        return entry["summary"]

    assert "404" in result(2)
    lore[first_id(mbox)] = gzip.compress(mbox.encode())
    assert result(3).startswith("inconclusive: ")


def test_a_short_patch_after_a_long_one_applies(lab, tree):
    tree.commit("mm: long", {"mm/a.c": "int a;\n" * 50, "mm/b.c": "int b;\n"})
    tree.commit("mm: short", {"mm/util.c": "int util = 3;\n"})
    plan = tree.plan(lab.write("series", tree.mbox("--base=main")))
    assert plan["series"]["touched"] == ["mm/a.c", "mm/b.c", "mm/util.c"]


# Mails and threads as people send them, and as b4 hands them over.

BOTH = ["mm: one", "mm: two"]
DEBUG = "--- a/mm/mmap.c\n+++ b/mm/mmap.c\n@@ -1 +1 @@\n-int mmap;\n+int mmap = -1;\n"
SIGNED = "Signed-off-by: Lab <lab@example.org>\n\n"
FIX = SIGNED + "--- a/mm/util.c\n+++ b/mm/util.c\n@@ -1 +1 @@\n-int util = 2;\n+int util = 3;\n"


def mail(name, subject, body, *headers):
    head = [f"Subject: {subject}", f"Message-ID: <{name}@example.org>", *headers]
    return "From mboxrd@z Thu Jan  1 00:00:00 1970\n" + "\n".join(head) + f"\n\n{body}\n"


def under(name):
    return f"In-Reply-To: <{name}@example.org>"


@pytest.mark.parametrize(
    "report, quoted, patch",
    [
        ("[BUG] mm: it hangs", "", "[PATCH] mm: fix"),
        ("[BUG] mm: it hangs", SIGNED, "mm: fix"),
        ("mm: it hangs", "", "mm: fix"),
        ('FAILED: patch "[PATCH] mm: fix" failed to apply', SIGNED, "[PATCH 6.6.y] mm: fix"),
        ("Please backport this commit", SIGNED, "[PATCH 6.6.y] mm: fix"),
    ],
)
def test_the_patch_is_taken_and_not_the_mail_that_asked_for_it(tree, report, quoted, patch):
    thread = mail("r", report, quoted + DEBUG) + mail("p", patch, FIX, under("r"))
    series = tree.plan("-", stdin=thread)["series"]
    assert (series["subjects"], series["touched"]) == (["mm: fix"], ["mm/util.c"])
    assert "1 other patch" in series["base_reason"]


@pytest.mark.parametrize("tags", ["[PATCH v5 0/2]", "[PATCH 0 of 2]", "[PATCHSET v5 3/4]", ""])
def test_an_edited_cover_still_gives_the_base(tree, tags):
    thread = tree.mbox("--base=main").replace("[PATCH 0/2]", tags)
    series = tree.plan("-", stdin=thread)["series"]
    assert (series["subjects"], series["base"]) == (BOTH, tree.id("main"))
    assert series["base_reason"].startswith("its base-commit")


@pytest.mark.parametrize("name", ["saved.eml", "saved.mbox", "saved.patch", "-"])
def test_one_saved_mail_is_that_patch_with_a_note(lab, tree, name):
    text = mail("p", "[PATCH 6.6 007/250] mm: fix", FIX, under("c"), "List-Id: <stable.example>")
    lab.write(name, text)
    plan = tree.plan(name, stdin=text)
    assert plan["series"]["subjects"] == ["mm: fix"] and plan["untrusted"]
    assert "only part of a series: patch 7/250" in plan["series"]["base_reason"]


def test_a_diff_in_a_reply_is_checked_once_it_is_named(tree, lore):
    thread = mail("r", "[syzbot] a hang", "A log.") + mail("try", "Re: a hang", FIX, under("r"))
    lore["r@example.org"] = lore["try@example.org"] = thread.encode()
    assert "name its id, try@example.org" in tree.refusal("r@example.org")
    assert tree.plan("try@example.org")["series"]["touched"] == ["mm/util.c"]


def test_one_mail_is_no_whole_thread(tree, lore):
    lore["p@example.org"] = mail("p", "[PATCH 1/2] mm: fix", FIX).encode()
    assert "lacks patch 2/2" in tree.refusal("p@example.org")


def test_a_flowed_mail_gives_the_tree_that_git_am_gives(lab, tree):
    tree.commit("mm: three", {"mm/util.c": "int util = 2;\nint a, b;\n"})
    after = tree.id("HEAD^{tree}")
    diff = re.sub(r"(?m)^ ", "  ", tree.git("diff", "HEAD^")).replace("a, b", "a, \nb")
    tree.git("reset", "--hard", "HEAD^")
    headers = ("From: Lab <lab@example.org>", "Content-Type: text/plain; format=flowed")
    flowed = lab.write("flowed.eml", mail("p", "[PATCH] mm: three", diff, *headers))
    tree.plan(flowed)
    (stored,) = (lab.folder / "cache").glob("series/*/*.patch")
    for command in (("am", flowed), ("apply", "--index", stored)):
        tree.git(*command)
        assert tree.git("write-tree").strip() == after
        tree.git("reset", "--hard", "topic@{1}")


@pytest.mark.parametrize(
    "link, served",
    [
        ("all/Ab/c%2Bd@example.org/T/#u", "Ab%2Fc%2Bd@example.org"),
        ("all/Ab%2Fc+d@example.org/", "Ab/c%2Bd@example.org"),
        ("Ab/c+d@example.org", "Ab%2Fc%2Bd@example.org"),
        ("toys/Ab/c+d@example.org/raw", "/toys/Ab%2Fc%2Bd@example.org"),
        ("lists/toys/Ab/c+d@example.org/", "/toys/Ab%2Fc%2Bd@example.org"),
    ],
)
def test_an_id_with_a_slash_is_found_where_the_archive_has_it(lab, tree, lore, link, served):
    lore[served] = mail("Ab/c+d", "[PATCH] mm: fix", FIX).encode()
    series = tree.plan(f"{lab.env['LABCTL_LORE_URL']}/{link}")["series"]
    assert series["message_id"] == "Ab/c+d@example.org"


def test_the_configured_url_may_name_the_list(lab, tree, lore):
    lore["/toys/p@example.org"] = mail("p", "[PATCH] mm: fix", FIX).encode()
    assert "/all/p@example.org" in tree.refusal("p@example.org")
    lab.env["LABCTL_LORE_URL"] += "/toys/"
    assert tree.plan("p@example.org")["series"]["subjects"] == ["mm: fix"]


def test_b4_may_hand_over_a_reply(tree, lore):
    first = tree.mbox("--base=main")
    cover = first_id(first)
    thread = first + mail("v2", "[PATCH v2] mm: fix", FIX, f"In-Reply-To: <{cover}>")
    headers = (under("private"), f"References: <{cover}> <private@example.org>")
    reply = mail("r", "Re: [PATCH 0/2] mm", "Fine.", *headers, "List-Id: Toys <toys.example.org>")
    lore["/toys/r@example.org"] = (thread + reply).encode()
    assert tree.plan("--b4", stdin=reply)["series"]["subjects"] == BOTH
    lore[cover] = thread.encode()
    unarchived = mail("new", "Re: [PATCH 0/2] mm", "Fine.", f"In-Reply-To: <{cover}>")
    assert tree.plan("--b4", stdin=unarchived)["series"]["subjects"] == BOTH


def test_b4_names_the_base_of_its_review_branch(lab, tree, lore):
    tree.git("checkout", "-b", "review", "main")
    tree.commit("Prerequisite", {"mm/mmap.c": "int mmap = 1;\n"})
    needed = tree.id("HEAD")
    tree.git("cherry-pick", "main..topic")
    thread = tree.git("format-patch", "--stdout", "--cover-letter", "--thread", "-2", "topic")
    lore[first_id(thread)] = thread.encode()

    def plan(tracked, *args, **options):
        lab.env["B4_TRACKING_FILE"] = str(lab.write("tracking", json.dumps({"series": tracked})))
        return tree.plan("--b4", *args, stdin=thread, **options)

    tracked = {"revision": 1, "base-commit": needed}
    assert plan(tracked)["series"]["base"] == needed
    assert plan(tracked, "--base", "main")["series"]["base"] == tree.id("main")
    assert plan({**tracked, "revision": 2})["series"]["base_reason"].endswith("branch has v2")
    assert "B4_TRACKING_FILE" in plan({"base-commit": "1" * 40}, status=2)["error"]
    stacked = {"base-commit": tree.id("main"), "prerequisite-commits": [needed]}
    assert plan({**stacked, "first-patch-commit": tree.id("HEAD^")})["series"]["base"] == needed
    lab.write("tracking", "{")
    assert "B4_TRACKING_FILE" in tree.plan("--b4", stdin=thread, status=2)["error"]


# The tests that are picked, from an index and a tree that are made up.

INDEX = """labctl test index 1
T 2.0 kselftest:toys:any
T 2.0 kselftest:toys:rare_test
T 30.0 kselftest:rope:slow
T 2.0 stress-ng:toy
F mm/util.c
hot 900 0
rare 2 1 2 3
"""
UTIL = "int hot(void)\n{\n\treturn %d;\n}\n\nint rare(void)\n{\n\treturn %d;\n}\n"


@pytest.fixture
def indexed(lab, tree):
    (lab.folder / "state").mkdir()
    (lab.folder / "state" / "test-index.gz").write_bytes(gzip.compress(INDEX.encode()))
    tree.commit("mm: functions", {
        "mm/util.c": UTIL % (0, 0),
        "mm/Makefile": "obj-y := mmap.o util.o\nobj-$(CONFIG_UTIL_KUNIT_TEST) += util_kunit.o\n",
        "mm/util_kunit.c": 'static struct kunit_suite suite = {\n\t.name = "toy-util",\n};\n',
        "MAINTAINERS": "KITES\nF:\tdrivers/toys/\nF:\ttools/testing/selftests/kites/\n",
        "tools/testing/selftests/Makefile": "TARGETS += kites\nTARGETS += kites/box\n"})
    return tree


def chosen(plan):
    """Those of the made-up tests, since the shipped index may add its own."""
    return {test["test"]: test for test in plan["plan"][-1]["tests"]
            if re.match("kselftest:(toys|rope|kites)|(kunit|stress-ng):toy", test["test"])}


def test_a_rare_function_weighs_more_than_a_hot_one(indexed):
    indexed.commit("mm: both", {"mm/util.c": UTIL % (1, 1)})
    plan = indexed.plan("HEAD")
    tests = list(chosen(plan))
    assert tests[0] == "kselftest:toys:rare_test" and "kselftest:toys:any" in tests
    assert chosen(plan)["kunit:toy-util"]["why"] == "the makefile builds it beside mm/util.c"
    profiles = {group["scenario"]: group["profile"] for group in plan["plan"]}
    assert profiles["picked-tests"] == profiles["syscalls"] == "general-debug"
    assert profiles["core-costs"] == "timing"


def test_time_leaves_out_what_does_not_fit(indexed):
    indexed.commit("mm: rare", {"mm/util.c": UTIL % (0, 1)})
    tests = chosen(indexed.plan("HEAD", "--time", "20s", "--jobs", "2"))
    assert tests["kselftest:toys:rare_test"]["chosen"]
    assert not tests["kselftest:rope:slow"]["chosen"]


def test_a_stressor_stands_in_for_tests_that_would_need_a_whole_new_kernel(indexed):
    indexed.commit("toys: options", {
        "include/linux/sched.h": "#ifdef CONFIG_TOYS\n#endif\n",
        "tools/testing/selftests/toys/config": "CONFIG_TOYS=y\n",
        "tools/testing/selftests/rope/config": "CONFIG_ROPE=y\n"})
    indexed.commit("mm: rare", {"mm/util.c": UTIL % (0, 1)})
    assert set(chosen(indexed.plan("HEAD"))) == {"kselftest:rope:slow", "kunit:toy-util"}
    indexed.commit("rope: options", {"tools/testing/selftests/rope/config": "CONFIG_TOYS=y\n"})
    indexed.commit("mm: rare again", {"mm/util.c": UTIL % (0, 2)})
    assert set(chosen(indexed.plan("HEAD"))) == {"stress-ng:toy", "kunit:toy-util"}


def test_the_series_own_test_goes_first_and_maintainers_names_others(indexed):
    indexed.commit("kites", {"drivers/toys/kite.c": "int a = 1;\n",
                             "tools/testing/selftests/kites/box/fly.c": "int main;\n"})
    tests = chosen(indexed.plan("HEAD"))
    assert list(tests)[0] == "kselftest:kites/box:fly*"
    assert tests["kselftest:kites"]["why"].startswith("MAINTAINERS")


def test_a_test_that_uses_the_label_of_a_changed_case_is_picked(indexed):
    switch = "\n\n\n\n\n\nint pull(int what)\n{\n\tswitch (what) {\n\tcase KITE_STRING:\n%s\t}\n}\n"
    folder = "tools/testing/selftests/kites"
    indexed.commit("mm: pull", {
        "mm/mmap.c": switch % ("\t\ttug();\n" * 5),
        f"{folder}/Makefile": "TEST_GEN_PROGS := tail \\\n\tstring\nTEST_GEN_FILES := reel\n",
        **{f"{folder}/{name}.c": "int a = KITE_STRING;\n" for name in ("string", "reel")},
        f"{folder}/wind.sh": "./reel 3\n",
        f"{folder}/tail.c": "int a = KITE_STRINGS, b = GFP_KITE;\n",
        "include/uapi/linux/kite.h": "#define KITE_STRING 1\n"})
    indexed.commit("mm: let go", {
        "mm/mmap.c": switch % ("\t\ttug();\n" * 5 + "\t\treturn GFP_KITE;\n")})
    tests = chosen(indexed.plan("HEAD"))
    assert {name: test["why"] for name, test in tests.items()} == {
        "kselftest:kites:string": "it uses KITE_STRING"}


def test_a_line_under_an_ifdef_gets_its_option(indexed):
    text = (UTIL % (0, 0)).replace("{\n", "{\n#ifdef CONFIG_YOYO\n\tspin();\n#endif\n", 1)
    indexed.commit("mm: yo-yo", {"mm/util.c": text})
    options = {group["scenario"]: group["options"] for group in indexed.plan("HEAD")["plan"]}
    assert "CONFIG_YOYO=y" in options["syscalls"] and not options["core-costs"]


def test_a_reproducer_runs_beside_the_suite(lab, indexed):
    lab.write("repro.c", "int main(void) { return 0; }\n")
    plan = indexed.plan("HEAD", "--scenario", "repro.c")["plan"]
    assert [(group["scenario"], group["profile"]) for group in plan[:2]] == [
        ("repro.c", "general-debug"), ("syscalls", "general-debug")]


def test_tests_lists_those_for_a_path_or_a_function(lab, indexed):
    assert lab.json("tests", "rare")["tests"][0]["test"] == "kselftest:toys:rare_test"
    assert "kunit:toy-util" in lab("tests", "util.c", cwd=indexed.path / "mm").stdout
    assert "No test is known to run nowhere" in lab("tests", "nowhere", status=3).stderr


def test_the_shipped_index_knows_the_futex_tests(lab):
    assert "kselftest:futex:run.sh" in lab("tests", "futex_requeue").stdout


@pytest.mark.parametrize("flag", ["--reach=0.5", "--reach=101", "--reach=half", "--time=0"])
def test_a_bad_limit_is_refused(tree, flag):
    assert flag.split("=")[0] in tree.refusal(flag)
