"""What the layers in pyproject.toml cannot say: no files import each other in a circle, and a name means one thing."""

import ast
from collections import Counter
from graphlib import TopologicalSorter

from tests.support.project import ROOT


def module_name(path):
    return ".".join(path.relative_to(ROOT / "app").with_suffix("").parts).removesuffix(".__init__")


MODULES = {module_name(path): ast.parse(path.read_bytes()) for path in (ROOT / "app").rglob("*.py")}


def imported(node):
    """The modules that this imports when it runs."""
    if isinstance(node, ast.ImportFrom):
        parts = (f"{node.module}.{alias.name}" for alias in node.names)
        yield from (part if part in MODULES else node.module for part in parts)
    elif isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
        for child in ast.iter_child_nodes(node):
            yield from imported(child)


def test_no_files_import_each_other_in_a_circle():
    graph = {name: set(imported(tree)) & MODULES.keys() for name, tree in MODULES.items()}
    order = list(TopologicalSorter(graph).static_order())
    assert order.index("leaklab.engine.run") < order.index("leaklab.lab.web.app")


def test_no_two_classes_share_a_name():
    names = Counter(node.name for tree in MODULES.values() for node in tree.body if isinstance(node, ast.ClassDef))
    assert names["Recipe"] == 1
    assert [name for name, times in names.items() if times > 1] == []
