"""HTML for the pages, from Jinja templates that lie beside the code that fills them. Every value is escaped."""

from typing import Any

from mlabel_core.support.templating import templates_in


def rendered(template: str, /, **values: Any) -> str:
    """Returns the HTML of a template inside this package, such as "convergence/priors.html", with these values."""
    return templates_in(__package__).get_template(template).render(values)
