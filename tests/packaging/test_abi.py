import json
import re
from pathlib import Path

import pytest
import tifffile
from conftest import ROOT


@pytest.mark.parametrize("library", ["libbeamflow", "libbeamflow-tomo"])
def test_exported_symbols(sh, library):
    path = f'"$(beamflow --libdir)/{library}.so"'
    exported = {name for name in sh(f"nm -D --defined-only -j {path}").split() if not name.startswith("_")}
    listed = set((ROOT / f"data/symbols/{library}.txt").read_text().split())
    assert not listed - exported, "removing a symbol breaks compiled plugins and programs"
    assert not exported - listed, "if these are meant to be public, run `make update-symbols`"
    assert f"[{library}.so.1]" in sh(f"readelf -d {path}")


def test_headers_declare_the_listed_symbols(prefix):
    headers = "".join(path.read_text() for path in prefix.glob("include/*.h"))
    listed = {name for path in ROOT.glob("data/symbols/*.txt") for name in path.read_text().split()}
    assert set(re.findall(r"^BF_API [^(;]*?(\w+)\(", headers, re.MULTILINE)) == listed


def test_plugin_with_smaller_structures(sh, compile_plugin):
    sh('cp "$ROOT/tests/packaging/old-plugin.c" .')
    compile_plugin("old-plugin.c")
    old = json.loads(sh("BEAMFLOW_PLUGIN_PATH=. beamflow plugins old --json"))["old"]
    assert [(item["name"], item["default"], item["help"]) for item in old["properties"]] == [
        ("times", 2, ""),
        ("plus", 3, ""),
    ]
    assert [(item["name"], item["merge"]) for item in old["results"]] == [("one", "min"), ("two", "max")]
    sh("BEAMFLOW_PLUGIN_PATH=. beamflow launch dummy-data init=5 ! old plus=7 ! write filename=out.tif")
    assert tifffile.imread("out.tif").item() == 17


def test_plugin_from_the_future_is_passed_over(sh, compile_plugin):
    sh('cp "$ROOT/tests/packaging/old-plugin.c" .')
    compile_plugin("old-plugin.c", "cc -DAPI=999")
    assert "needs plugin API 999" in sh("BEAMFLOW_PLUGIN_PATH=. beamflow plugins old", status=2)


@pytest.mark.parametrize("header", [f"beamflow{part}.h" for part in ("", "-plugin", "-tomo", "-scan", "-tuner")])
@pytest.mark.parametrize("compiler", ["cc -x c -std=c99", "c++ -x c++ -std=c++11"])
def test_header_stands_alone(sh, header, compiler):
    Path("use").write_text(f"#include <{header}>\n")
    sh(f'eval {compiler} -Wall -Wextra -Wpedantic -Werror -fsyntax-only use "$(flags beamflow-tomo)"')


def test_plugin_in_cpp(sh, compile_plugin):
    Path("fill.cpp").write_text(r"""
        #include <beamflow-plugin.h>
        static const BfChoice choices[] = {{"one", 1}, {}};
        static const BfProperty properties[] = {
            BF_BOOL("b", FALSE, ""), BF_INT("i", 0, G_MININT, G_MAXINT, ""), BF_UINT("u", 0, 0, G_MAXUINT, ""),
            BF_ULONG("l", 0, ""), BF_FLOAT("f", 4, -FLT_MAX, FLT_MAX, "", .unit = "m"), BF_POINTER("p", ""),
            BF_ENUM("e", 1, choices, ""), BF_STRING("s", "", ""), BF_LIST("list", BF_TYPE_INTS, "1,2", ""), {}};
        static void process(BfTask *task)
        {
            const float value = bf_float(task, "f");
            BF_LAUNCH(task, bf_kernel(task, nullptr, nullptr), bf_grid_of(bf_out(task)), BF_AS_FRAMES(bf_out(task)),
                      BF_AS_VALUE(value), BF_AS_INT(bf_int(task, "e")), BF_AS_FLOAT(2));
        }
        BF_FILTER(fill, .name = "fill", .kind = BF_FRAME, .flags = 0, .properties = properties,
                  .kernel_source = "#include \"beamflow.cl\"\n kernel void fill(BF_OUT(out), float a, int b, float c)"
                                   "{ BF_EACH_PIXEL(out); BF_AT(out, x, y) = a * c + b; }", .process = process);
        """)
    compile_plugin("fill.cpp", "c++ -std=c++20 -Wall -Werror")
    sh("BEAMFLOW_PLUGIN_PATH=. beamflow launch dummy-data ! fill ! write filename=out.tif")
    assert tifffile.imread("out.tif").item() == 9


def test_python_structures_match_the_headers(sh):
    listing = sh("""PYTHONPATH="$PREFIX/share/beamflow/python" python -c '
from beamflow import _abi
for name in ("Format", "Frames", "Progress", "TomoOption", "Filter", "Module"):
    for field, _ in getattr(_abi, name)._fields_:
        place = getattr(getattr(_abi, name), field)
        print(f"G_STATIC_ASSERT(G_STRUCT_OFFSET(Bf{name}, {field}) == {place.offset});")
        print(f"G_STATIC_ASSERT(G_SIZEOF_MEMBER(Bf{name}, {field}) == {place.size});")
for name in ("FRAME", "STREAM", "SOURCE", "SINK", "ON_HOST", "IN_TURN", "CHECKS_FRAMES", "UNKNOWN"):
    print(f"G_STATIC_ASSERT(BF_{name} == {getattr(_abi, name)});")
'""")
    Path("layout.c").write_text(f"#include <beamflow-plugin.h>\n#include <beamflow-tomo.h>\n{listing}")
    sh('eval cc -fsyntax-only layout.c "$(flags beamflow-tomo)"')
