"""The core imports no plugin, and the plugins import only what a stranger's plugin may."""

import ast
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PUBLIC = {"groupmodels", "groupmodels.groups", "groupmodels.kit", "groupmodels.pymc"}


def imports(folder):
    found = set()
    for path in folder.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                found.update(alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                found.add(node.module)
    return {name for name in found if name.startswith("groupmodels")}


def test_the_core_imports_no_plugin():
    assert {name.split(".")[0] for name in imports(ROOT / "groupmodels")} == {"groupmodels"}


@pytest.mark.parametrize("plugin", sorted((ROOT / "plugins").iterdir()), ids=lambda path: path.name)
def test_plugins_use_public_modules(plugin):
    assert {name for name in imports(plugin) if name.split(".")[0] != plugin.name} <= PUBLIC
