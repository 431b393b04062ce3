"""Jinja templates, which lie beside the code that fills them."""

from functools import cache

import jinja2


@cache
def templates_in(package: str) -> jinja2.Environment:
    """Returns a Jinja `Environment` that loads the templates in a package's folder. Every value is escaped, and a
    missing value is an error.
    """
    loader, strict = jinja2.PackageLoader(package, "."), jinja2.StrictUndefined
    return jinja2.Environment(
        loader=loader, autoescape=True, undefined=strict, trim_blocks=True, lstrip_blocks=True, auto_reload=False
    )
