"""Install the project as its users do, each time afresh: ``make test-environments``."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
NOTEBOOKS = sorted(path.name for path in (ROOT / "notebooks").glob("*.ipynb"))
# What Colab preinstalled in August 2026, on Python 3.13. It has no MNE.
COLAB = ["torch==2.11.*", "numpy==2.1.3", "scipy==1.16.3", "pandas==2.2.3", "numba==0.61.2"]
OLDEST = ["scikit-learn==1.6.*", "matplotlib==3.9.*"]  # the lower bounds in pyproject.toml


def run(*command, cwd):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
    return done.stdout


def pip(prefix, *arguments):
    return run(prefix / "bin/python", "-m", "pip", *arguments, cwd=prefix)


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    """A new repository that holds the working tree, uncommitted changes included."""
    folder = tmp_path_factory.mktemp("clone")
    for name in run("git", "ls-files", "-co", "--exclude-standard", cwd=ROOT).splitlines():
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    run("git", "init", cwd=folder)
    run("git", "add", ".", cwd=folder)
    run("git", "-c", "user.name=test", "-c", "user.email=", "commit", "-m", "Test", cwd=folder)
    return folder


@pytest.fixture(scope="module")
def conda():
    found = next(filter(None, map(shutil.which, ["micromamba", "mamba", "conda"])), None)
    return found or pytest.skip("needs micromamba, mamba or conda on the PATH")


@pytest.fixture
def prefix(tmp_path):
    yield tmp_path / "env"
    shutil.rmtree(tmp_path / "env", ignore_errors=True)  # several GB


def build_wheel(clone, folder):
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", clone, cwd=folder)
    return next(folder.glob("*.whl"))


@pytest.mark.parametrize("route", ["wheel", "git"])
def test_the_plain_install_detects_and_holds_the_recorded_runs(route, clone, prefix, tmp_path):
    run(sys.executable, "-m", "venv", prefix, cwd=tmp_path)
    source = build_wheel(clone, tmp_path) if route == "wheel" else f"git+{clone.as_uri()}"
    pip(prefix, "install", source)
    assert "torch" not in pip(prefix, "freeze")

    losses = [0.9, 0.6, 0.5, 0.6, 0.8, 0.9, 0.8, 0.6, 0.4, 0.3]
    rows = [f"{step},{losses[step // 10]}" for step in range(100)]
    (tmp_path / "log.csv").write_text("\n".join(["step,val_loss", *rows]))
    verdict = run(prefix / "bin/ddutils", "detect", "log.csv", "--json", cwd=tmp_path)
    assert json.loads(verdict)["double_descent"] is True

    def recorded(package):
        return {path.name: path.read_bytes() for path in package.glob("studies/recorded/*.npz")}

    assert recorded(next(prefix.glob("lib/*/site-packages/ddutils"))) == recorded(clone / "ddutils")
    assert "cifar-epochwise" in run(prefix / "bin/ddutils", "studies", cwd=tmp_path)
    code = "import ddutils; print(len(ddutils.load_study('cifar-epochwise').to_frame()))"
    assert int(run(prefix / "bin/python", "-c", code, cwd=tmp_path)) > 0


def test_the_wheel_trains_on_the_real_images(real_data, clone, prefix, tmp_path):
    real_data("cifar-10-batches-py")
    run(sys.executable, "-m", "venv", prefix, cwd=tmp_path)
    pip(prefix, "install", f"{build_wheel(clone, tmp_path)}[train]")
    options = ["--seeds", "2", "--updates", "200", "--out", "mine"]
    run(prefix / "bin/ddutils", "run", "cifar-epochwise", *options, cwd=tmp_path)
    code = (
        "import ddutils; frame = ddutils.load_study('cifar-epochwise', 'mine').to_frame();"
        "print(frame.seed.nunique(), int(frame.step.max()))"
    )
    assert run(prefix / "bin/python", "-c", code, cwd=tmp_path).split() == ["2", "200"]


@pytest.fixture(scope="module")
def colab(conda, clone, tmp_path_factory):
    """An environment like Colab's, what it holds, and the notebooks stamped with a local URL."""
    folder = tmp_path_factory.mktemp("colab")
    prefix, stamped = folder / "env", shutil.copytree(clone, folder / "stamped")
    revision = run("git", "rev-parse", "HEAD", cwd=clone).strip()
    run(sys.executable, "tools/notebooks.py", "stamp", clone.as_uri(), revision, cwd=stamped)
    python = ["-c", "conda-forge", "--override-channels", "python=3.13", "pip"]
    run(conda, "create", "-y", "-p", prefix, *python, cwd=folder)
    pip(prefix, "install", *COLAB, *OLDEST, "ipykernel", "ipywidgets", "nbclient")
    yield prefix, set(pip(prefix, "freeze").splitlines()), stamped / "notebooks"
    shutil.rmtree(prefix)


@pytest.mark.parametrize("name", NOTEBOOKS)
def test_a_notebook_runs_alone_on_colabs_versions(name, colab, tmp_path, monkeypatch):
    prefix, preinstalled, notebooks = colab
    monkeypatch.setenv("DDUTILS_DATA", str(tmp_path / "no-data"))
    shutil.copy(notebooks / name, tmp_path)
    try:
        run(prefix / "bin/jupyter-execute", name, cwd=tmp_path)
    finally:
        after = set(pip(prefix, "freeze").splitlines())
        if added := [line.split()[0] for line in after - preinstalled]:
            pip(prefix, "uninstall", "-y", *added)
    assert "double-descent-book" in added
    assert preinstalled <= after


def test_the_training_loop_is_right_on_colabs_versions(colab, tmp_path, monkeypatch):
    prefix, _, notebooks = colab
    pip(prefix, "install", "--target", tmp_path, "pytest", "loky", "tqdm", "platformdirs")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    tests = [f"tests/training/test_{name}.py" for name in ("convolution", "pooling", "loop")]
    assert " passed" in run(prefix / "bin/python", "-m", "pytest", *tests, cwd=notebooks.parent)


def test_the_conda_environment_builds_the_book(conda, clone, prefix, tmp_path, monkeypatch):
    source = shutil.copytree(clone, tmp_path / "source")
    run(conda, "env", "create", "-y", "-p", prefix, "-f", "environment.yml", cwd=source)
    monkeypatch.setenv("PATH", str(prefix / "bin"), prepend=os.pathsep)
    run(prefix / "bin/jupyter-book", "build", ".", "-W", "--keep-going", cwd=source)
    assert len(list(source.glob("_build/html/notebooks/*.html"))) == len(NOTEBOOKS)
