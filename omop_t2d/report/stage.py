"""The report stage."""

from omop_t2d.errors import UsageError
from omop_t2d.report import page
from omop_t2d.stage import Context, Outcome
from omop_t2d.store.manifest import MANIFEST


def run(context: Context) -> Outcome:
    """Leave the page and its figures in the stage's folder."""
    if not context.results.has(MANIFEST):
        raise UsageError("There are no results to report. Run `omop-t2d run` or any stage first, or correct --out.")
    figures = page.write(context.results, context.folder)
    return Outcome(
        {}, [f"Wrote {page.PAGE}, and {len(figures)} figures under {page.FIGURES}/. They are not for sharing."]
    )
