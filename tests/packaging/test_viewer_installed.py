import shutil
import subprocess
import urllib.request

import pytest


def test_viewer_from_a_moved_prefix(sh, prefix):
    if not list(prefix.glob("**/beamflow/viewer.so")):
        pytest.skip("this build has no libmicrohttpd")
    sh("beamflow phantom scan --width 32 --rows 2 --views 20")
    with subprocess.Popen(["beamflow", "view", "scan"], stdout=subprocess.PIPE, text=True) as viewer:
        try:
            address = viewer.stdout.readline().strip()
            direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            with direct.open(address) as page:
                assert b"app.js" in page.read()
        finally:
            viewer.terminate()


def test_only_the_viewer_needs_its_libraries(sh, prefix):
    assert "microhttpd" not in sh("LD_DEBUG=files beamflow plugins blur")
    shutil.copytree(prefix, "without", symlinks=True, ignore=shutil.ignore_patterns("viewer.so"))
    assert "needs libmicrohttpd" in sh("without/bin/beamflow view scan", status=1)
