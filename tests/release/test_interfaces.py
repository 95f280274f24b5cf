"""All that could be written against the release is still there."""

import json
import re
from pathlib import Path

import pytest
from conftest import RELEASE


@pytest.mark.parametrize("library", ["libbeamflow", "libbeamflow-tomo"])
def test_symbols(released, today, library):
    old, new = (set(at(f"nm -D --defined-only -j {at.prefix}/lib/{library}.so.1").split()) for at in (released, today))
    assert {name for name in old - new if not name.startswith("_")} == set()


def test_constants_keep_their_values(released, today):
    headers = "".join(path.read_text() for path in released.prefix.glob("include/*.h"))
    names = re.findall(r"\bBF_\w+", "".join(re.findall(r"typedef enum \{(.*?)\}", headers, re.DOTALL)))
    lines = "".join(f'printf("{name} %d\\n", {name});' for name in names)
    Path("values.c").write_text(f"#include <beamflow-plugin.h>\n#include <stdio.h>\nint main(void) {{ {lines} }}")
    command = "cc values.c -I{0}/include $(pkg-config --cflags glib-2.0) && ./a.out"
    assert len(names) > 50
    assert today(command.format(today.prefix)) == released(command.format(released.prefix))


def test_filters_properties_and_defaults(released, today):
    old, new = (json.loads(at("beamflow plugins --json")) for at in (released, today))
    assert set(old) <= set(new)
    for name, was in old.items():
        now = new[name]
        assert now["inputs"] == was["inputs"] and now["inputs_vary"] >= was["inputs_vary"], name
        assert {(r["name"], r["merge"]) for r in was["results"]} <= {(r["name"], r["merge"]) for r in now["results"]}
        properties = {item["name"]: item for item in now["properties"]}
        for before in was["properties"]:
            after, where = properties[before["name"]], f"{name}.{before['name']}"
            assert (after["type"], after.get("default")) == (before["type"], before.get("default")), where
            assert before.get("values", {}).items() <= after.get("values", {}).items(), where
            if "range" in before:
                assert after["range"][0] <= before["range"][0] and after["range"][1] >= before["range"][1], where


def options_of(install, command):
    """Each option, and whether it takes a value."""
    return set(re.findall(r"^ +(?:(-\w), )?(--[\w-]+)(=?)", install(f"{command} --help"), re.MULTILINE))


def test_commands_and_options(released, today):
    commands = [f"beamflow {name}" for name in re.findall(r"^  ([\w-]+) ", released("beamflow --help"), re.MULTILINE)]
    programs = [path.name for path in released.prefix.glob("bin/ufo-*")]
    assert len(commands) == 8
    for command in commands + programs:
        assert options_of(released, command) <= options_of(today, command), command


def test_installed_kernels_that_users_include(released, today):
    old, new = ({path.name for path in at.prefix.glob("lib/beamflow/kernels/*.cl")} for at in (released, today))
    assert "beamflow.cl" in old and old <= new


def test_plugin_and_program_compiled_against_the_release(released, today):
    released("beamflow new-plugin mine && make -C mine mine.so run-test")
    libraries = str(today.prefix / "lib")
    assert libraries in today("ldd mine/run-test", LD_LIBRARY_PATH=libraries)
    today("cd mine && ./run-test", LD_LIBRARY_PATH=libraries, BEAMFLOW_PLUGIN_PATH=".")


def test_released_python_tests(today):
    today(f'"$PYTHON" -m pytest -q -p no:cacheprovider {RELEASE}/source/tests/python')
