"""How much assessors disagree, on which classes, by whom and on which items."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mlabel_core.analysis.disagreement.library import agreement as agreement


def __getattr__(name: str) -> Any:
    """Imports on first use, so that the command's help can list the levels without loading numpy."""
    if name != "agreement":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from mlabel_core.analysis.disagreement.library import agreement

    return agreement
