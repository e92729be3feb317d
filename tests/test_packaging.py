import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

ROOT = Path(__file__).parents[1]
PYPROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
WHEEL = PYPROJECT["tool"]["hatch"]["build"]["targets"]["wheel"]

# pydantic pins its core, and only pytest loads the plugin.
IMPLIED = {"pydantic_core", "pytest"}
STUBS_ONLY = {"_typeshed"}


def imported_by(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node.module.partition(".")[0]


def normalised(requirement):
    return re.match(r"[\w-]+", requirement)[0].lower().replace("_", "-")


def test_the_wheel_imports_only_itself_and_what_it_requires():
    project = PYPROJECT["project"]
    required = set(map(normalised, [*project["dependencies"], *project["optional-dependencies"]["keyring"]]))
    provided = {
        name for name, homes in packages_distributions().items() if required & set(map(normalised, homes))
    }
    folders = [*WHEEL["packages"], *WHEEL["force-include"]]
    imported = {
        name for folder in folders for path in (ROOT / folder).rglob("*.py") for name in imported_by(path)
    }
    assert imported - provided - sys.stdlib_module_names - IMPLIED - STUBS_ONLY == set(WHEEL["packages"])
