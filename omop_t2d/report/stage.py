"""The `report` stage."""

from jinja2 import Template

from omop_t2d.stage import Context, Outcome
from omop_t2d.store.manifest import MANIFEST, read_entries

_PAGE = """<!doctype html><meta charset="utf-8"><title>omop-t2d</title><p>Not for sharing.</p>
{% for entry in entries %}<h2>{{ entry.stage }}</h2>{% for line in entry.findings %}<p>{{ line }}</p>{% endfor %}
{% endfor %}"""


def run(context: Context) -> Outcome:
    """Write report.html."""
    entries = read_entries(context.results.read(MANIFEST)).values()
    page = Template(_PAGE, autoescape=True).render(entries=entries)
    (context.folder / "report.html").write_text(page, encoding="utf-8")
    return Outcome({}, ["Wrote report.html."])
