"""Leak Lab shows what feature scaling, splitting and pipelines really do, by running them."""

from importlib import import_module
from typing import TYPE_CHECKING

# Each public name, and the module that holds it. They load on first use, because scikit-learn takes seconds to import.
# No module beside this file may share a public name: importing it would replace the function.
_HOMES = {
    "LabError": "leaklab.errors",
    "Recipe": "leaklab.engine.recipe",
    "audit": "leaklab.library.audits",
    "check": "leaklab.codecheck.checking",
    "compare": "leaklab.library.recipes",
    "evaluate": "leaklab.library.evaluation",
    "prove": "leaklab.library.proofs",
    "run": "leaklab.library.recipes",
}
__all__ = ["LabError", "Recipe", "audit", "check", "compare", "evaluate", "prove", "run"]

if TYPE_CHECKING:
    from leaklab.codecheck.checking import check
    from leaklab.engine.recipe import Recipe
    from leaklab.errors import LabError
    from leaklab.library.audits import audit
    from leaklab.library.evaluation import evaluate
    from leaklab.library.proofs import prove
    from leaklab.library.recipes import compare, run
else:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'leaklab' has no attribute {name!r}")
        return getattr(import_module(_HOMES[name]), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *_HOMES})
