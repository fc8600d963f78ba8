"""What the name of a file or folder says about the table in it."""

import re
from pathlib import PurePath

from omop_t2d.cdm.schema import EVENTS, OTHER_TABLES, TABLES, VISIT

DATA_SUFFIX = re.compile(r"(\.(csv|tsv|tab|txt|psv|parquet|parq|pq|snappy|zstd|gz|gzip))+$", re.IGNORECASE)
DATASET_BUILDER = re.compile(r"([a-z]+)_\d{8}(_\d{12})?")
DATA_EXPLORER = re.compile(r"\d+_\d+_\d+_data_([a-z]+?)(occurrence)?-\d{12}")
BIGQUERY_SHARD = re.compile(r"(.*?)\d{12}")
SHARD_NUMBER = re.compile(r"(.*?)[-_. ]*(?:part|shard|chunk)?[-_.]?(?<!\d)(\d{1,6}|\d{12})(-of-\d+)?")
SAVED_AGAIN = re.compile(r".*(\(\d+\)|\bcopy\b|_copy).*")
WORKBENCH_DOMAINS = {
    **{str(table.prefix): table.name for table in EVENTS},
    "ingredient": "drug_exposure",
    "visit": VISIT.name,
    "person": "person",
    "survey": "survey",
}


def stem(name: str) -> str:
    """A name in lower case without the suffixes of data formats.

    >>> stem("PERSON.csv.gzip"), stem("part-0.snappy.parquet")
    ('person', 'part-0')
    """
    return DATA_SUFFIX.sub("", name).lower()


def named_table(name: str) -> str | None:
    """The table, read or not, that a file, folder or frame is named after.

    >>> [named_table(name) for name in ("DRUG_ERA.csv", "measurement_002.parquet", "drug_47110001", "my_labs.csv")]
    ['drug_era', 'measurement', 'drug_exposure', None]
    """
    name = stem(name)
    if export := DATASET_BUILDER.fullmatch(name) or DATA_EXPLORER.fullmatch(name):
        return WORKBENCH_DOMAINS.get(export[1])
    shard = SHARD_NUMBER.fullmatch(name)
    name = shard[1] if shard else name
    return name if name in TABLES or name in OTHER_TABLES else None


def hinted_table(name: str) -> str | None:
    """The table that a word of a name suggests.

    >>> hinted_table("my_conditions_df.csv")
    'condition_occurrence'
    """
    words = (word.removesuffix("s") for word in re.findall("[a-z]+", stem(name)))
    return next((WORKBENCH_DOMAINS[word] for word in words if word in WORKBENCH_DOMAINS), None)


def copy_of(path: PurePath, table_folder: PurePath | None) -> tuple[object, ...]:
    """A key that the shards of one copy of a table share, and the files of another copy do not."""
    name = stem(path.name)
    suffix = path.name[len(name) :].lower()
    if export := BIGQUERY_SHARD.fullmatch(name):
        return path.parent, export[1], suffix
    if SAVED_AGAIN.fullmatch(name) or (named_table(name) == name and table_folder in (None, path.parent)):
        return (path,)
    if table_folder:
        return table_folder, "parq" in suffix
    shard = SHARD_NUMBER.fullmatch(name)
    return (path.parent, shard[1], suffix) if shard else (path,)


def export_shape(path: PurePath) -> str | None:
    """The kind of export that names its files as `path` is named."""
    name = stem(path.name)
    if DATA_EXPLORER.fullmatch(name):
        return "Data Explorer"
    if (builder := DATASET_BUILDER.fullmatch(name)) and builder[2]:
        return "Dataset Builder"
    return "BigQuery export" if BIGQUERY_SHARD.fullmatch(name) else None
