"""HTML for the pages, from Jinja templates that lie beside the code that fills them. Every value is escaped."""

from typing import Any

import jinja2

_templates = jinja2.Environment(
    loader=jinja2.PackageLoader(__package__, "."),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)


def rendered(template: str, /, **values: Any) -> str:
    """Returns the HTML of a template inside this package, such as "convergence/priors.html", with these values."""
    return _templates.get_template(template).render(values)
