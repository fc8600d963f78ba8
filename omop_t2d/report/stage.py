"""The report stage."""

from omop_t2d.report import page
from omop_t2d.stage import Context, Outcome


def run(context: Context) -> Outcome:
    """Leave the page and its figures in the stage's folder."""
    figures = page.write(context.results, context.folder)
    return Outcome(
        {}, [f"Wrote {page.PAGE}, and {len(figures)} figures under {page.FIGURES}/. They are not for sharing."]
    )
