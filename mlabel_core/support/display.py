"""How data and results show themselves in a notebook.

The drawing needs plotly and the charts, which lie in higher layers. As with pandas' plotting backend, it is found by
name on first use, so that importing the library stays quick.
"""

from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import plotly.graph_objects as go


def notebook() -> ModuleType:
    """Returns the module that draws results for a notebook."""
    return import_module("mlabel_core.report.notebook")


class Displayed:
    """Shows in a notebook as a small table, with its findings and warnings."""

    def _repr_html_(self) -> str:
        """Returns the HTML that a notebook shows for this object."""
        return str(notebook().html_of(self))


class Plotted(Displayed):
    """A result that has a figure as well as a table."""

    def plot(self) -> "go.Figure":
        """Returns the plotly figure that the dashboard shows for this result."""
        return notebook().figure_of(self)
