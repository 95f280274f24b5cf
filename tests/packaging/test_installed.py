import re
from pathlib import Path

import numpy as np
import tifffile
from conftest import ROOT


def test_launcher_and_python_reconstruct_from_a_moved_prefix(sh, prefix):
    assert Path(sh("beamflow --libdir").strip()).is_relative_to(prefix)
    sh("""
        beamflow phantom scan --width 64 --rows 2 --views 60 --axis 31.5
        beamflow reconstruct scan --axis 31.5 --output slices
        cp -r "$PREFIX/share/beamflow/python" project
        "$PYTHON" -m pip install -q --no-index --no-deps --no-build-isolation --target site ./project
        export PYTHONPATH=site
        python -c 'import beamflow, numpy; numpy.save("volume", beamflow.reconstruct("scan", axis=31.5))'
        """)
    volume = np.load("volume.npy")
    assert volume.max() > 0
    np.testing.assert_array_equal(volume, [tifffile.imread(path) for path in sorted(Path("slices").glob("*.tif"))])
    assert Path("site/beamflow/py.typed").exists()
    (metadata,) = Path("site").glob("beamflow_tomo-*.dist-info/METADATA")
    assert "License: MIT" in metadata.read_text()


def test_python_finds_the_libraries_without_the_path(sh):
    use = "PATH=/nowhere python -c 'import beamflow'"
    sh(f'PYTHONPATH="$PREFIX/share/beamflow/python" {use}')
    sh(f'cp -r "$PREFIX/share/beamflow/python/beamflow" . && BEAMFLOW_PREFIX=$PREFIX {use}')
    assert "set BEAMFLOW_PREFIX" in sh(f"BEAMFLOW_PREFIX=/nowhere {use}", status=1)


def test_one_version(sh):
    version = sh("beamflow --version").split()[1]
    assert re.search(r'^version = "(.*)"', (ROOT / "tools/python/pyproject.toml").read_text(), re.M)[1] == version
    assert (ROOT / "debian/changelog").read_text().startswith(f"beamflow ({version})")
    assert sh("flags --modversion beamflow").split()[0] == version


def test_as_ufo(sh, prefix):
    use = """python -c 'import gi; gi.require_version("Ufo", "0.0"); from gi.repository import Ufo; import ufo.numpy
print(Ufo.PluginManager().get_task("blur").get_plugin_name())'"""
    assert sh(f'eval "$(beamflow as-ufo)"; {use}') == "blur\n"
    assert Path(sh("beamflow as-ufo which ufo-launch").strip()).is_relative_to(prefix)
    assert sh("beamflow as-ufo printf '%s|' --help 'a b' '$HOME'") == "--help|a b|$HOME|"
    assert sh("PYTHONPATH=mine beamflow as-ufo printenv PYTHONPATH").endswith(":mine\n")
    sh("beamflow as-ufo sh -c 'exit 7'", status=7)
    assert "cannot run no-such" in sh("beamflow as-ufo no-such", status=2)
