# SPDX-License-Identifier: GPL-2.0-or-later
"""labctl validate and init, and what must agree with the loader: the schema and the docs."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import jsonschema
import pytest
import yaml

ROOT = Path(__file__).resolve().parents[2]
SCHEMA = json.loads((ROOT / "schemas/scenario.schema.json").read_text())
SHIPPED = sorted(ROOT.glob("scenarios/*/scenario.yaml"))
LEAST = {"kernels": {"source": "debian"}, "cases": {"name": "a", "run": "true"}}

# Where each mapping of the schema stands in a scenario.
PLACES = {
    "": [],
    "overrides": ["per_arch", "arm64"],
    "kernels": ["kernels"],
    "side": ["kernels", "patched"],
    "machine": ["machine"],
    "pause": ["kernels", "pause"],
    "topology": ["machine", "topology"],
    "device": ["machine", "devices"],
    "program": ["programs"],
    "disk": ["disk"],
    "requires": ["requires"],
    "case": ["cases"],
    "expect": ["cases", "expect"],
    "evidence": ["cases", "evidence"],
    "measure": ["cases", "measure"],
    "pattern": ["cases", "measure", "patterns"],
}
UNLIKE_ANY = "z" * 20


def choices_offered(lab, path, value):
    """What the loader lists as valid when it finds `value` at `path`."""
    document = inner = json.loads(json.dumps(LEAST))
    for key in path[:-1]:
        inner = inner.setdefault(key, {})
    inner[path[-1]] = value
    result = lab("validate", lab.write("s.yaml", json.dumps(document)), status=2)
    return set(re.search(UNLIKE_ANY + ".*use one of: (.*)", result.stderr)[1].split(", "))


def test_shipped_scenarios_satisfy_the_loader_and_the_schema(lab):
    jsonschema.Draft202012Validator.check_schema(SCHEMA)
    report = lab.json("validate", *[path.parent.name for path in SHIPPED])
    assert SHIPPED and [Path(entry["path"]) for entry in report["scenarios"]] == SHIPPED
    validator = jsonschema.Draft202012Validator(SCHEMA)
    for path in SHIPPED:
        validator.validate(yaml.safe_load(path.read_text()))
    assert validator.is_valid(LEAST)
    assert not validator.is_valid({**LEAST, "machine": {"memory": 512}})


def test_every_mapping_of_the_schema_has_a_place():
    assert {name for name, part in SCHEMA["$defs"].items() if "properties" in part} < set(PLACES)


@pytest.mark.parametrize("name", PLACES)
def test_the_schema_and_the_docs_have_the_loaders_keys(lab, name):
    keys = choices_offered(lab, PLACES[name] + [UNLIKE_ANY], 1)
    assert keys == set((SCHEMA["$defs"][name] if name else SCHEMA)["properties"])
    manual = (ROOT / "docs/scenarios.md").read_text()
    assert [key for key in keys if f"`{key}`" not in manual] == []


def test_the_schema_has_the_loaders_outcomes(lab):
    outcomes = choices_offered(lab, ["cases", "expect"], UNLIKE_ANY)
    assert outcomes == set(SCHEMA["$defs"]["outcome"]["enum"])


def test_every_list_of_architectures_is_that_of_the_descriptors(lab):
    rows = subprocess.check_output([ROOT / "tools/arches", ROOT / "src/core/model/arch.c"],
                                   text=True).splitlines()
    names = [row.split()[0] for row in rows]
    assert choices_offered(lab, ["arch"], UNLIKE_ANY) == set(names)
    assert "Architectures: " + ", ".join(names) + "\n" in lab("run", "--help").stdout
    # Editors and dpkg read these two files as they stand, so they cannot be generated.
    spellings = SCHEMA["$defs"]["arch"]["enum"]
    assert set(names) <= set(spellings)
    for spelling in spellings:
        lab("validate", lab.write("s.yaml", json.dumps({**LEAST, "arch": spelling})))
    control = (ROOT / "debian/control").read_text()
    for _, debian, triplet, qemu, _ in map(str.split, rows):
        for package in "gcc-" + triplet.replace("_", "-"), f"libc6-dev-{debian}-cross":
            assert control.count(f" {package} [!{debian}],") == 2, "Build-Depends and Recommends"
        assert f" {qemu} " in control


def test_a_fixture_names_its_backend(lab):
    shutil.copytree(ROOT / "kernels", lab.folder / "data/kernels")
    lab.env["LABCTL_DATA_DIR"] = str(lab.folder / "data")
    lab.write("s.yaml", json.dumps({**LEAST, "machine": {"devices": "mine"}}))

    def fixture(keys):
        lab.write("data/lab/devices/mine.device",
                  "[device]\nmodel = m\npci_id = 1234:5678\nsize = 1M\n" + keys)

    for keys, stored in (("backend = ram", "memdev"), ("memory_property = bar", "bar"),
                         ("backend = ram\nmemory_property = bar", "bar")):
        fixture(keys)
        assert f'"memory_property": "{stored}"' in json.dumps(lab.json("validate", "s.yaml"))
    fixture("backend = tape")
    assert re.search(r'mine.device:5:.*unknown backend "tape".*ram',
                     lab("validate", "s.yaml", status=2).stderr)


def test_validate_reports_on_every_file(lab):
    lab.write("good.yaml", json.dumps(LEAST))
    lab.write("bad.yaml", "kernels: {source: debian}\nmachine: {memory: 512}\n")
    result = lab("validate", "bad.yaml", "good.yaml", status=2)
    assert [line.split(": ")[0] for line in result.stderr.splitlines()] == [
        "bad.yaml:1:1",
        "bad.yaml:2:19",
    ]
    assert "good.yaml: valid" in result.stdout
    report = lab.json("validate", "bad.yaml", "good.yaml", "--arch", "aarch64", status=2)
    bad, good = report["scenarios"]
    assert not report["valid"] and bad["problems"] == result.stderr.splitlines()
    assert good["resolved"][0]["arch"] == "arm64"


def test_validate_without_arguments_takes_what_is_here(lab):
    lab.write("scenario.yaml", json.dumps(LEAST))
    lab.write("lab.conf", "[host]\njobs = 1\n")
    report = lab.json("validate")
    assert report["settings"] == "lab.conf" and len(report["scenarios"]) == 1
    lab.write("lab.conf", "[host]\njobs = many\n")
    assert "lab.conf:2:8: " in lab("validate", status=2).stderr


def test_the_example_settings_are_all_comments_and_all_valid(lab):
    example = (ROOT / "lab/lab.conf").read_text()
    assert not re.search(r"^[^#\[\n]", example, re.M)
    lab.write("all.conf", re.sub(r"^#(?=\w)", "", example, flags=re.M))
    assert lab.json("validate", "--config", "all.conf")["settings"] == "all.conf"


def test_init_writes_a_scenario_that_passes(lab):
    path = lab.json("init", "new/one")["scenario"]
    jsonschema.validate(yaml.safe_load((lab.folder / path).read_text()), SCHEMA)
    report = lab.json("run", path, "--trials", "1")
    assert lab.cases(report)["repro"]["patched"]["outcomes"] == {"ok": 1}


def test_init_takes_the_users_files_whatever_their_names(lab):
    source = lab.write("bug/it's: a test.c", "int main(void) { return 0; }\n")
    patch = lab.write("fix [v2].patch", "")
    assert lab.json("init", "bug/" + source.name, "--patch", patch.name)["files"] == [
        "bug/scenario.yaml"
    ]
    scenario = lab.json("validate", "bug")["scenarios"][0]["resolved"][0]
    assert scenario["programs"][0]["sources"] == [str(source)]
    assert scenario["sides"][1]["patches"] == [str(patch)]


@pytest.mark.parametrize("name", ["scenario.yaml", "repro.c"])
def test_init_never_overwrites(lab, name):
    mine = lab.write("here/" + name, "mine")
    assert "never overwritten" in lab("init", "here", status=2).stderr
    assert mine.read_text() == "mine" and list(mine.parent.iterdir()) == [mine]


def test_init_leaves_nothing_when_it_fails(lab):
    lab.write("fix.patch", "")
    lab("init", "new", "--kernel", "debian", "--patch", "fix.patch", status=2)
    lab("init", "new", "--kernel", "linux-0.1", status=2)
    lab("init", "gone.c", status=2)
    assert not (lab.folder / "new").exists() and not (lab.folder / "scenario.yaml").exists()
