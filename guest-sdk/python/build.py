"""Compiles the Python module in the current folder; `wasmill build` runs this.

Usage: build.py OUTPUT CACHE_FOLDER
"""

import ast
import os
import shutil
import subprocess
import sys
import tempfile
import tomllib
import traceback
from pathlib import Path

# `wasmill build` mends a leak in this very release; see host/src/project/python/leak.rs.
COMPILER = "componentize-py==0.25.1"
# What that compiler puts in a module, whichever Python runs this file.
MODULE_PYTHON = "3.14"
KINDS = ("transform", "deserializer")
SDK = Path(__file__).parent
PACKAGES = SDK.parent / "packages"


def find_kind(path: Path) -> str:
    """Also reports a syntax error at once, where the compiler would take seconds."""
    try:
        tree = ast.parse(path.read_bytes(), path)
    except FileNotFoundError:
        sys.exit(f"{path} is missing: it holds the module's function")
    except SyntaxError as error:
        sys.exit("".join(traceback.format_exception_only(error)).rstrip())
    decorators = [
        ast.unparse(decorator).removeprefix("wasmill.")
        for node in tree.body
        if isinstance(node, ast.FunctionDef)
        for decorator in node.decorator_list
    ]
    kinds = [name for name in decorators if name in KINDS]
    if len(kinds) != 1:
        sys.exit(f"{path} needs exactly one plain `def` with @transform or @deserializer")
    return kinds[0]


def install(folder: Path, arguments: list[str], failure: str) -> None:
    """The folder appears whole or not at all, also when two builds race for it."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        staged = Path(scratch, "staged")
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
        options = ["--root-user-action=ignore", "--no-compile", "--only-binary=:all:"]
        if subprocess.call([*pip, *options, "--target", staged, *arguments]) != 0:
            sys.exit(failure)
        try:
            staged.rename(folder)
        except OSError:
            if not folder.is_dir():
                raise


def install_dependencies() -> None:
    project = tomllib.loads(Path("pyproject.toml").read_text("utf-8-sig"))["project"]
    wanted = project.get("dependencies", [])
    stamp = PACKAGES / "installed.txt"
    if stamp.exists() and stamp.read_text() == repr(wanted):
        return
    shutil.rmtree(PACKAGES, ignore_errors=True)
    if wanted:
        print("Fetching", ", ".join(wanted), file=sys.stderr)
        install(
            PACKAGES,
            ["--platform=any", f"--python-version={MODULE_PYTHON}", "--", *wanted],
            "cannot install the dependencies; each must have a pure-Python wheel (py3-none-any)",
        )
    PACKAGES.mkdir(exist_ok=True)
    stamp.write_text(repr(wanted))


def main(output: str, cache: str) -> None:
    kind = find_kind(Path("main.py"))
    install_dependencies()
    compiler = Path(cache, COMPILER.replace("==", "-"))
    if not compiler.is_dir():
        print("Fetching", COMPILER, file=sys.stderr)
        install(compiler, [COMPILER], f"cannot install {COMPILER}")
    sys.path.insert(0, str(compiler))
    # The compiler's own backtrace would bury the user's.
    os.environ["RUST_BACKTRACE"] = "0"
    import componentize_py

    try:
        componentize_py.componentize(
            wit_path=[SDK / "wit"],
            worlds=[f"{kind}-module"],
            features=[],
            all_features=False,
            world_module=None,
            python_path=[".", str(SDK), str(PACKAGES)],
            module_worlds=[],
            app_name="wasmill._component",
            output_path=output,
            stub_wasi=False,
            import_interface_names=[],
            export_interface_names=[],
            full_names=False,
            intersect_world=None,
        )
    except AssertionError as error:
        sys.exit(str(error).partition("\n\nCaused by:")[0].replace('File "/0/', 'File "').strip())


if __name__ == "__main__":
    main(*sys.argv[1:])
