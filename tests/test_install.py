"""Installed outside the checkout, as a user would, boundmem does its main job in the real pi."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.support import namespace
from tests.support.basics import ROOT
from tests.support.model import ScriptedModel, call
from tests.support.pi import Pi

# Read before any test has a home of its own: pip needs the user's own index settings and cache.
PIP_ENVIRONMENT = dict(os.environ)


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=600, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def pip(*arguments):
    run(sys.executable, "-m", "pip", *arguments, env=PIP_ENVIRONMENT)


@pytest.fixture
def repository(tmp_path):
    """The working tree as a repository of its own, so that uncommitted changes are tested too."""
    copy = tmp_path / "source"
    names = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    for name in filter(lambda name: (ROOT / name).is_file(), names.split("\0")):
        (copy / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, copy / name)
    run("git", "init", "-q", cwd=copy)
    run("git", "add", ".", cwd=copy)
    run("git", "-c", "user.name=Test", "-c", "user.email=test@example.com", "commit", "-qm", "All", cwd=copy)
    return copy


@pytest.mark.parametrize("source", ["wheel", "git"])
@pytest.mark.real_host(downloads=True, seconds=900)
def test_an_installed_boundmem_carries_a_preference_to_the_next_pi_session(source, repository, tmp_path):
    requirement = f"git+{repository.as_uri()}"
    if source == "wheel":
        pip("wheel", "--no-deps", "--wheel-dir", tmp_path, repository)
        [requirement] = tmp_path.glob("boundmem-*.whl")
    environment = tmp_path / "an environment"
    run(sys.executable, "-m", "venv", "--without-pip", environment, cwd=tmp_path)
    pip("--python", environment / "bin" / "python", "install", "--no-compile", requirement)
    shutil.rmtree(repository)
    namespace.enter()

    with ScriptedModel(call("memory", action="add", target="user", content="Prefers tabs.")) as model:
        pi = Pi(model, tmp_path)
        run(environment / "bin" / "boundmem", "install", "pi", cwd=tmp_path)
        assert str(environment) in (pi.agent / "extensions/boundmem/bridge.ts").read_text()
        assert pi.print("I prefer tabs.").stderr == ""
        assert "Prefers tabs." in pi.first_request().system
    assert "Prefers tabs." in run(environment / "bin" / "boundmem", "list", cwd=tmp_path)
