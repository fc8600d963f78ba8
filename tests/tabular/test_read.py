import csv
import gzip
import io
from datetime import date

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from omop_t2d.errors import DataError, UsageError
from omop_t2d.settings.files import FileSettings
from omop_t2d.tabular import read
from omop_t2d.tabular.read import column_names, read_table

COLUMNS = {"person_id": pl.Int64, "bmi": pl.Float64, "seen": pl.Date, "code": pl.String}
CLEAN = "person_id,bmi,seen,code\n9007199254740993,27.5,2019-03-21,250.10\n-2,1234.5,2020-01-02,é\n3,,,\n"
ROWS = [(2**53 + 1, 27.5, date(2019, 3, 21), "250.10"), (-2, 1234.5, date(2020, 1, 2), "é"), (3, None, None, None)]
HEADER, BODY = CLEAN.split("\n", 1)


def saved(folder, content, name="table.csv"):
    path = folder / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def dated(first, second):
    return CLEAN.replace("2019-03-21", first).replace("2020-01-02", second)


VARIANTS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "decimal commas": CLEAN.replace(",", ";").replace("27.5", "27,5").replace("1234.5", "1.234,5"),
    "thousands": CLEAN.replace("1234.5", '"1,234.5"'),
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 2),
    "names": " Person ID,BMI , Seen,CODE\n" + BODY,
    "title": "Clinic export, May\n\n" + CLEAN,
    "padded title": "Clinic export,,,\n,,,\n" + CLEAN,
    "excel hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "blank rows": CLEAN.replace("\n-2", "\n\n,,,\n  \n-2") + "\n\n",
    "no last line end": CLEAN.rstrip(),
    "index column": "".join(f"{i or ''},{line}\n" for i, line in enumerate(CLEAN.splitlines())),
    "empty columns": CLEAN.replace("\n", ",,\n"),
    "all quoted": "".join('"' + line.replace(",", '","') + '"\n' for line in CLEAN.splitlines()),
    "missing words": CLEAN.replace("3,,,", "3,NaN,NaT,NA"),
    "float ids": CLEAN.replace("-2,", "-2.0,").replace("\n3,", "\n3e+00,"),
    "day first": dated("21/03/2019", "2/1/2020"),
    "month first": dated("3/21/2019 11:30 PM", "01/02/2020"),
    "compact dates": dated("20190321", "20200102.0"),
    "month names": dated("21MAR2019:00:00:00", '"January 2, 2020"'),
    "utc times": dated("2019-03-21 23:59:59.123456 UTC", "2020-01-02T00:00:00Z"),
    "offsets": dated("2019-03-20 20:00:00-05:00", "2020-01-03T01:00:00+0200"),
    "gzip": gzip.compress(CLEAN.encode()),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_files_as_people_save_them_read_alike(tmp_path, variant):
    path = saved(tmp_path, VARIANTS[variant], 'it\'s [a] "tablé"*.csv')
    assert read_table(path, COLUMNS, required=COLUMNS).rows() == ROWS
    assert len(column_names(path)) == 4


FAULTS = {
    "no header": (BODY, "has no header"),
    "missing column": (CLEAN.replace("bmi", "size"), "has no column bmi"),
    "repeated column": (CLEAN.replace("\n", ",7\n").replace("code,7", "code,BMI"), "two columns named bmi"),
    "fractional id": (CLEAN.replace("-2,", "4321.5,"), r"person_id of .* data row 2\."),
    "spreadsheet id": (CLEAN.replace("-2,", "4.32100E+11,"), "all its digits"),
    "id through a double": (CLEAN.replace("993,", "992.0,"), "all its digits"),
    "id too long": (CLEAN.replace("-2,", "43210000000000000000,"), "person_id"),
    "word for a number": (CLEAN.replace("27.5", ">4321"), r"bmi of .* data row 1\."),
    "two decimal marks": (CLEAN.replace("27.5", '"27,5"'), "spelled in one way"),
    "short year": (dated("21/03/19", "02/01/20"), "four-digit year"),
    "no such day": (dated("2019-02-30", "2020-01-02"), "seen of"),
    "no such month": (dated("21 Mxr 2019", "2020-01-02"), "seen of"),
    "serial date": (dated("43210", "43211"), "serial number"),
    "ambiguous date": (dated("03/04/2019", "02/01/2020"), "date_order"),
    "ambiguous number": (CLEAN.replace("27.5", "27").replace("1234.5", '"4,321"'), "decimal_mark"),
    "short row": (CLEAN + "4321,2\n", "line 5: a row has more or fewer cells"),
    "long row": (CLEAN + "4321,2,,a,b\n", "line 5: a row has more or fewer cells"),
    "open quote": (CLEAN + '4321,2,,"a\n5,2,,b\n', "quote mark"),
    "latin-1": (CLEAN.encode("latin-1"), "UTF-8"),
    "utf-16": (CLEAN.encode("utf-16"), "UTF-8"),
    "workbook": (b"PK\x03\x04" + bytes(30), "Excel"),
    "empty": ("", "is empty"),
    "cut gzip": (gzip.compress(CLEAN.encode())[:-12], "cut short"),
    "gzip cut far in": (gzip.compress((CLEAN + "4321,1,,\n" * 90_000).encode())[:-9], "cut short"),
    "cut parquet": (b"PAR1" + bytes(100), "cut short"),
    "endless line": ("x" * 2_100_000, "limit of 2 MB"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_is_named_without_the_data(tmp_path, fault):
    content, cause = FAULTS[fault]
    with pytest.raises(DataError, match=cause) as failure:
        read_table(saved(tmp_path, content), COLUMNS, required=COLUMNS)
    message = str(failure.value).replace(str(tmp_path), "")
    assert "table.csv" in message
    assert not any(value in message for value in ("4321", "4,321", "9007199", "27.5", "2019"))


def test_settings_settle_what_a_file_cannot(tmp_path):
    path = saved(tmp_path, "bmi;seen\n1,234;01/02/2024\n")
    british = FileSettings(decimal_mark="point", date_order="day_first")
    other = FileSettings(decimal_mark="comma", date_order="month_first")
    assert read_table(path, COLUMNS, settings=british, keep_absent=False).row(0) == (1234, date(2024, 2, 1))
    assert read_table(path, COLUMNS, settings=other, keep_absent=False).row(0) == (1.234, date(2024, 1, 2))


def test_aliases_absent_columns_and_booleans(tmp_path):
    path = saved(tmp_path, "#IID\tsmoker\n7\tYes\n8\t0\n9\t\n")
    table = read_table(
        path, {"person_id": pl.Int64, "smoker": pl.Boolean, "age": pl.Int8}, aliases={"person_id": ["iid"]}
    )
    assert table.rows() == [(7, True, None), (8, False, None), (9, None, None)]


def test_a_value_too_large_for_its_type_is_refused(tmp_path):
    with pytest.raises(DataError, match="out of range"):
        read_table(saved(tmp_path, "id,n\n1,300\n"), {"n": pl.Int8})


def test_stray_quote_marks_in_a_tab_separated_file_swallow_no_row(tmp_path):
    path = saved(tmp_path, 'person_id\tcode\n1\t"needle\n2\tx\n3\t1/2"\n4\t"say ""a"""\n')
    assert read_table(path, COLUMNS)["code"].to_list() == ['"needle', "x", '1/2"', 'say "a"']


def test_missing_and_oversized_files(tmp_path, monkeypatch):
    with pytest.raises(UsageError, match="no file"):
        read_table(tmp_path / "absent.csv", COLUMNS)
    monkeypatch.setattr(read, "MAX_BYTES", 10)
    with pytest.raises(DataError, match="larger than the limit"):
        read_table(saved(tmp_path, CLEAN), COLUMNS)


@given(
    rows=st.lists(
        st.tuples(
            st.integers(-(2**63), 2**63 - 1),
            st.none() | st.floats(allow_nan=False, allow_infinity=False),
            st.none() | st.dates(date(1000, 1, 1)),
            st.none() | st.text("ab,;\t\"'\né ", max_size=6).map("<{}>".format),
        ),
        max_size=6,
    ),
    delimiter=st.sampled_from(",;\t|"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_what_the_csv_module_writes_comes_back(tmp_path_factory, rows, delimiter, quoting):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, quoting=quoting).writerows([COLUMNS, *rows])
    assert read_table(saved(tmp_path_factory.mktemp("csv"), text.getvalue()), COLUMNS).rows() == rows
