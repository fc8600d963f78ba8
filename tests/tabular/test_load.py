from contextlib import closing
from datetime import UTC, date, datetime
from decimal import Decimal

import polars as pl
import pytest

from omop_t2d.engines.choice import start_engine
from omop_t2d.errors import DataError
from omop_t2d.settings.files import FileSettings
from omop_t2d.tabular.columns import Column
from omop_t2d.tabular.load import load
from omop_t2d.tabular.sources import describe_file
from omop_t2d.tabular.values import Kind
from tests.engines.every import on_every_engine, resources

DAY, NAN = date(2019, 3, 1), float("nan")
MIDNIGHT = pl.Series([datetime(2019, 3, 1, tzinfo=UTC), None])
STORED = {
    "small_id": (Kind.INTEGER, pl.Series([7, None], dtype=pl.UInt16), 7),
    "float_id": (Kind.INTEGER, [8554.0, NAN], 8554),
    "text_id": (Kind.INTEGER, ["9007199254740993", "NA"], 2**53 + 1),
    "padded_id": (Kind.INTEGER, [" 8554.0", ""], 8554),
    "decimal_id": (Kind.INTEGER, [Decimal(2**53 + 1), None], 2**53 + 1),
    "single": (Kind.NUMBER, pl.Series([5.7, NAN], dtype=pl.Float32), 5.7),
    "thousands": (Kind.NUMBER, ["1,234.5", "NaN"], 1234.5),
    "instant": (Kind.DATE, MIDNIGHT.dt.convert_time_zone("America/Chicago"), DAY),
    "nanoseconds": (Kind.DATE, MIDNIGHT.dt.replace_time_zone(None).dt.cast_time_unit("ns"), DAY),
    "compact": (Kind.DATE, [20190301, None], DAY),
    "compact_float": (Kind.DATE, [20190301.0, NAN], DAY),
    "offset": (Kind.DATE, ["2019-02-28 20:00:00-05:00", None], DAY),
    "month_name": (Kind.DATE, ["1 Mar 2019", None], DAY),
    "flag": (Kind.BOOLEAN, ["True", None], True),
    "category": (Kind.TEXT, pl.Series([" E11 ", ""], dtype=pl.Categorical), "E11"),
    "numeric_code": (Kind.CODE, [25064002.0, NAN], "25064002"),
    "never_filled": (Kind.DATE, pl.Series([None, None], dtype=pl.Float64), None),
}


def loaded(folder, engine, frames, columns):
    for number, frame in enumerate(frames):
        frame.write_parquet(folder / f"a [{number}] é.parquet")
    with closing(start_engine(resources(engine))) as sql:
        load(sql, "typed", [describe_file(path) for path in sorted(folder.iterdir())], columns, FileSettings())
        return sql.fetch("SELECT * FROM typed")


@on_every_engine
def test_values_are_read_exactly_from_any_stored_type(tmp_path, engine):
    frame = pl.DataFrame({name.upper(): values for name, (_, values, _) in STORED.items()})
    table = loaded(tmp_path, engine, [frame], {name: Column(kind) for name, (kind, _, _) in STORED.items()})
    empty, filled = table.sort("small_id").rows(named=True)
    assert filled == {name: expected for name, (_, _, expected) in STORED.items()}
    assert set(empty.values()) == {None}


@on_every_engine
def test_the_shard_with_a_rounded_id_is_named(tmp_path, engine):
    shards = [pl.DataFrame({"id": [1.0]}), pl.DataFrame({"id": [2.0, 2.0**53]})]
    with pytest.raises(DataError, match=r"Column id of .*a \[1\] é.parquet cannot be read in data row 2"):
        loaded(tmp_path, engine, shards, {"id": Column(Kind.INTEGER)})


@pytest.mark.parametrize(
    ("kind", "values"),
    [(Kind.CODE, [250.1]), (Kind.INTEGER, [Decimal("1.5")]), (Kind.INTEGER, pl.Series([2**63], dtype=pl.UInt64))],
)
def test_a_value_that_lost_or_would_lose_digits_is_refused(tmp_path, kind, values):
    with pytest.raises(DataError, match="Column x of"):
        loaded(tmp_path, "duckdb", [pl.DataFrame({"x": values})], {"x": Column(kind)})


def test_shards_may_differ_in_order_type_and_columns(tmp_path):
    shards = [
        pl.DataFrame({"id": [1, 2], "day": [DAY, None], "time": datetime(2000, 1, 1)}),
        pl.DataFrame({"TIME": ["2019-03-01 23:00:00 UTC"], "ID": ["3"]}),
    ]
    table = loaded(tmp_path, "duckdb", shards, {"id": Column(Kind.INTEGER), "day": Column(Kind.DATE, fallback="time")})
    assert table.sort("id").rows() == [(1, DAY), (2, date(2000, 1, 1)), (3, DAY)]
