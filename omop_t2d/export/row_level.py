"""Every table as Parquet, for use inside the secure environment."""

from omop_t2d.catalogue import tables_by_topic
from omop_t2d.stage import Context, Outcome

FOLDER = "row_level"


def run(context: Context) -> Outcome:
    folder = context.folder / FOLDER
    folder.mkdir()
    stored = [table for tables in tables_by_topic().values() for table in tables if context.results.has(table)]
    for table in stored:
        with (folder / f"{table.name}.parquet").open("wb") as file:
            context.results.read(table).write_parquet(file)
    return Outcome({}, [f"Wrote {len(stored)} tables. They hold participants' data, and are not for sharing."])
