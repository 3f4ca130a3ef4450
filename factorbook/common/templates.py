"""What the report and the course kit share in writing a self-contained page."""

import jinja2

# A template is named by its path in the package. Whatever fills it in stays text.
TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("factorbook", "."),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
)
