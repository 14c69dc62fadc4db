# SPDX-License-Identifier: GPL-2.0-or-later
"""`disk:` and recipes, as far as they need no libguestfs."""

import json

import jsonschema
import pytest
import yaml

LEAST = "kernels: {source: debian}\ncases: {name: a, run: 'true'}\n"
RECIPE = "[recipe]\npackages = gdb, fio\nsize = 8G\n[arm64]\npackages = perl\nsuite = trixie\n"


def resolve(lab, text):
    report = lab.json("validate", lab.write("s.yaml", LEAST + text))
    schema = json.loads((lab.root / "schemas/scenario.schema.json").read_text())
    jsonschema.validate(yaml.safe_load(LEAST + text), schema)
    return report["scenarios"][0]["resolved"]


def test_packages_add_up_and_the_rest_replaces(lab):
    lab.write("mine.recipe", RECIPE)
    x86, arm = resolve(
        lab,
        "arch: [x86_64, arm64]\npackages: [strace]\ndisk: {recipe: mine.recipe, packages: acl}\n"
        "per_arch: {arm64: {disk: {size: 1G}}}\n",
    )
    shown = [(s["disk"]["packages"], s["disk"]["suite"], s["disk"]["size"]) for s in (x86, arm)]
    assert shown == [
        (["gdb", "fio", "acl", "strace"], None, 8 << 30),
        (["gdb", "fio", "perl", "acl", "strace"], "trixie", 1 << 30),
    ]


def test_only_a_scenario_with_a_disk_changes_its_kernel(lab):
    assert resolve(lab, "")[0]["cases"][0]["machine"]["config"] == []
    machine = resolve(lab, "disk: debian\n")[0]["cases"][0]["machine"]
    assert {"CONFIG_VIRTIO_BLK=y", "CONFIG_EXT4_FS=y"} <= set(machine["config"])
    assert machine["modules"] == ["virtio_blk", "ext4"]


def test_a_measured_case_warms_up_unless_it_says_otherwise(lab):
    cases = [{"name": "a", "measure": {}}, {"name": "b", "measure": {"warmup": 0}}]
    keys = {"kernels": {"source": "debian"}, "cases": [{**case, "run": ":"} for case in cases]}
    for disk, warmups in ("debian", [1, 0]), (None, [0, 0]):
        report = lab.json("validate", lab.write("s.yaml", json.dumps({**keys, "disk": disk})))
        resolved = report["scenarios"][0]["resolved"][0]["cases"]
        assert [case["measure"]["warmup"] for case in resolved] == warmups


def test_a_word_is_a_recipe_or_else_a_file(lab):
    image = lab.write("root", "")
    assert resolve(lab, "disk: root\n")[0]["disk"]["image"] == str(image)
    recipes = sorted(lab.root.glob("images/*.recipe"))
    assert recipes
    for recipe in recipes:
        disk = resolve(lab, f"disk: {recipe.stem}\n")[0]["disk"]
        assert (disk["name"], disk["image"]) == (recipe.stem, None)


@pytest.mark.parametrize(
    "text, recipe, problem",
    [
        ("disk: debain", "", 'did you mean "debian"?'),
        ("disk: gone.qcow2", "", 's.yaml:3:7: cannot read "gone.qcow2"'),
        ("disk: [debian]", "", "must be a mapping"),
        ("disk:", "", 'neither "recipe" nor "image"'),
        ("disk: {packages: [gdb]}", "", 'neither "recipe" nor "image"'),
        ("disk: {recipe: debian, image: s.yaml}", "", '"recipe" does not go with an image'),
        ("disk: {image: s.yaml, size: 1G}", "", '"size" does not go with an image'),
        ("disk: {recipe: debian, partition: 1}", "", '"partition" is for an image'),
        ("disk: s.yaml\npackages: [gdb]", "", "not installed into an image"),
        ("disk: r.recipe", "", "no [recipe] section"),
        ("disk: r.recipe", "[recipe]\npackage = gdb\n", 'did you mean "packages"?'),
        ("disk: r.recipe", "[recipe]\n[ppc64le]\npackages = -y\n", "r.recipe:3:"),
        ("disk: r.recipe", "[recipe]\nsize = 1M\n", "r.recipe:2:"),
    ],
)
def test_a_mistake_is_named(lab, text, recipe, problem):
    lab.write("r.recipe", recipe)
    assert problem in lab("validate", lab.write("s.yaml", LEAST + text), status=2).stderr


def test_a_file_that_is_no_image_is_bad_input(lab):
    lab.write("notes.img", "text")
    result = lab("run", lab.write("s.yaml", LEAST + "disk: notes.img\n"), status=2)
    assert "notes.img is no disk image" in result.stderr
