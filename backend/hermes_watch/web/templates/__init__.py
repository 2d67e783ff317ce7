"""Renders the pages that need no script: the API reference and the HTML report."""

from importlib.resources import files

from jinja2 import Environment, FunctionLoader, StrictUndefined

# The build copies these from the UI's source, so that the pages share its look.
_FROM_THE_UI = ("base.css", "icon.svg")


def _read(name: str) -> str:
    package = "hermes_watch_ui" if name in _FROM_THE_UI else __name__
    return (files(package) / name).read_text(encoding="utf-8")


_ENVIRONMENT = Environment(
    loader=FunctionLoader(_read),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def render(template: str, /, **values: object) -> str:
    return _ENVIRONMENT.get_template(template).render(values)
