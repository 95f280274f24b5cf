"""Files that other programs write and read, against the launcher."""

import subprocess

import pytest


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def shell(command, status=0, says=""):
    """What a bash command prints, which must end with that status."""
    done = subprocess.run(["bash", "-c", command], capture_output=True, text=True, errors="replace")
    text = done.stdout + done.stderr
    assert done.returncode == status and says in text, f"{command}\n{text}"
    return text
