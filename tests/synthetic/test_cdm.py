"""What is planted is there, judged from the CDM tables by plain queries that share nothing with the package's rules."""

import duckdb
import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lifelines import CoxPHFitter
from polars.testing import assert_frame_equal
from scipy import sparse
from sklearn.cluster import KMeans
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import adjusted_rand_score, roc_auc_score
from sklearn.model_selection import cross_val_predict

from omop_t2d.errors import UsageError
from omop_t2d.synthetic import cdm
from omop_t2d.synthetic.cdm import generate
from omop_t2d.synthetic.layout import EVENT_TABLES

EVENTS = " UNION ALL ".join(
    f"SELECT person_id, {prefix}_concept_id AS concept_id, {day} AS day, visit_occurrence_id FROM {table}"
    for table, prefix, day in EVENT_TABLES.values()
)
ABNORMAL = """
    SELECT person_id, measurement_date AS day FROM measurement WHERE value_as_number >= CASE measurement_concept_id
        WHEN 3004410 THEN 6.5 WHEN 40762352 THEN 48 WHEN 3037110 THEN 126 WHEN 3018251 THEN 7 END"""
FIRST_EVENT = {
    "mace": """
        SELECT person_id, condition_start_date AS day FROM condition_occurrence
        JOIN visit_occurrence USING (person_id, visit_occurrence_id)
        WHERE condition_concept_id IN (312327, 443454) AND visit_concept_id = 9201
        UNION ALL SELECT person_id, death_date FROM death WHERE regexp_matches(cause_source_value, '^I')""",
    "egfr_decline": """
        SELECT person_id, measurement_date AS day FROM measurement WHERE measurement_concept_id IN (3016723, 3020564)
        QUALIFY value_as_number > 1.5 * first(value_as_number) OVER (PARTITION BY person_id ORDER BY day)""",
    "new_drug_class": """
        SELECT person_id, min(day) AS day FROM events WHERE concept_id IN (1560171, 1580747, 1525215, 45774751)
        GROUP BY person_id, concept_id""",
    "death": "SELECT person_id, death_date AS day FROM death",
}


class Database:
    def __init__(self, people, **options):
        self.tables = generate(people, **options)
        self.connection = duckdb.connect(config={"threads": 1})
        for name, frame in self.tables.items():
            self.connection.register(name, frame.to_arrow())
        self.connection.execute(f"CREATE TABLE events AS {EVENTS}")

    def __call__(self, query):
        return self.connection.sql(query).pl()

    def count(self, source):
        return self(f"SELECT count(*) FROM {source}").item()


@pytest.fixture(scope="module")
def demo():
    return Database(8000, seed=11)


@pytest.fixture(scope="module")
def no_signal():
    return Database(8000, seed=12, signal=False, case_share=0.4)


def predict_from_codes(rows, target, method):
    """Cross-validated predictions for each person in `rows` (person_id, concept_id and `target`)."""
    people, person = np.unique(rows["person_id"], return_index=True, return_inverse=True)[1:]
    codes = sparse.csr_matrix((np.ones(rows.height), (person, np.unique(rows["concept_id"], return_inverse=True)[1])))
    labels = rows[target].to_numpy()[people]
    return labels, cross_val_predict(LogisticRegression(C=0.1, max_iter=300), codes, labels, cv=3, method=method)


def auroc_before(database, gap):
    """A case is cut `gap` days before onset, and a control before a care day of their own with a year's history."""
    rows = database(f"""
        WITH own_day AS (
            SELECT person_id, arg_min(visit_start_date, hash(visit_occurrence_id)) AS index_date
            FROM visit_occurrence JOIN observation_period USING (person_id)
            WHERE visit_start_date BETWEEN observation_period_start_date + 420 AND observation_period_end_date - 400
            GROUP BY ALL)
        SELECT DISTINCT person_id, concept_id, is_case
        FROM events JOIN truth USING (person_id) JOIN own_day USING (person_id)
        WHERE day < coalesce(truth.index_date, own_day.index_date) - {gap} AND (is_case OR diabetes IS NULL)
            AND concept_id NOT IN (37018196, 3004410, 40762352, 1503297)
        ORDER BY ALL""")
    return roc_auc_score(*predict_from_codes(rows, "is_case", "decision_function"))


def hazard_ratio(database, endpoint, subtype, start="entry_date"):
    times = database(f"""
        WITH event AS (
            SELECT person_id, min(day) AS day FROM ({FIRST_EVENT[endpoint]}) JOIN truth USING (person_id)
            WHERE day > index_date GROUP BY ALL)
        SELECT coalesce(day, observation_period_end_date) - {start} AS days, day IS NOT NULL AS event,
            '{subtype}' IN (ahlqvist, subtype) AS exposed
        FROM truth JOIN observation_period USING (person_id) LEFT JOIN event USING (person_id) WHERE is_case""")
    return CoxPHFitter().fit(times.to_pandas(), "days", "event").hazard_ratios_["exposed"]


def test_tables_meet_the_cdm_specification(demo, test_data):
    fields = pl.read_csv(test_data / "cdm_spec/OMOP_CDMv5.4_Field_Level.csv", encoding="utf8-lossy", infer_schema=False)
    types = {"integer": pl.Int64, "float": pl.Float64, "date": pl.Date, "datetime": pl.Datetime, "varchar": pl.String}
    for name in demo.tables.keys() - {"truth"}:
        table, specified = demo.tables[name], fields.filter(cdmTableName=name)
        assert table.columns == specified["cdmFieldName"].to_list()
        for field in specified.iter_rows(named=True):
            column = table[field["cdmFieldName"]]
            assert column.dtype == types[field["cdmDatatype"].lower().split("(")[0]], column.name
            assert field["isRequired"] != "Yes" or not column.has_nulls(), column.name


def test_real_concepts_have_their_published_names(demo, test_data):
    lists = ("concepts.csv", "concepts_diabetes_extended.csv")
    published = pl.concat(
        pl.read_csv(test_data / "constants" / name, columns=["concept_id", "concept_name"]) for name in lists
    )
    ours = demo.tables["concept"].filter(
        pl.col("concept_id") < 2e9,
        pl.col("vocabulary_id").is_in(["SNOMED", "LOINC", "RxNorm"]),
        pl.col("concept_name") != "Heart failure",
    )
    assert ours.height > 40
    assert ours.join(published, on=["concept_id", "concept_name"], how="anti").is_empty()


@settings(max_examples=8)
@given(
    people=st.sampled_from([1, 2, 30, 200]),
    seed=st.integers(0, 1000),
    signal=st.booleans(),
    case_share=st.sampled_from([0, 0.2, 0.9]),
    late_subtype=st.sampled_from([None, "SIDD"]),
)
def test_every_event_has_a_concept_and_a_visit_within_the_record(people, **options):
    database = Database(people, **options)
    assert database.count("events") > 0
    assert database.count("events") == database.count("""
        events JOIN concept USING (concept_id) JOIN visit_occurrence USING (person_id, visit_occurrence_id)
        JOIN observation_period USING (person_id) LEFT JOIN death USING (person_id)
        WHERE day = visit_start_date AND day <= coalesce(death_date, day)
            AND day BETWEEN observation_period_start_date AND observation_period_end_date""")


def test_ids_are_unique_across_shards(monkeypatch):
    monkeypatch.setattr(cdm, "ROWS_PER_SHARD", 15_000)
    tables = generate(350)
    assert tables["person"].height == 350
    for name in tables.keys() - {"concept_ancestor"}:
        assert tables[name].to_series().is_unique().all(), name
    assert tables["person"]["birth_datetime"].n_unique() > 330


def test_the_seed_decides_everything():
    first, again, other = (generate(150, seed=seed) for seed in (3, 3, 4))
    for name in first:
        assert_frame_equal(first[name], again[name])
    assert not first["measurement"].equals(other["measurement"])


@pytest.mark.parametrize(("rows", "codes"), [(60, 300), (400, 3000)])
def test_size_follows_the_options(rows, codes):
    database = Database(1000, rows_per_person=rows, codes=codes)
    assert (database.count("events") + database.count("visit_occurrence")) / 1000 == pytest.approx(rows, rel=0.15)
    assert database.count("(SELECT DISTINCT concept_id FROM events)") == pytest.approx(codes, rel=0.2)


def test_cases_qualify_on_their_day_and_no_control_ever_does(demo):
    found = demo(f"""
        WITH evidence AS (
            SELECT person_id, condition_start_date AS day FROM condition_occurrence
            WHERE regexp_matches(condition_source_value, '^(E11|250\\..[02])') UNION ALL {ABNORMAL})
        SELECT diabetes, qualified_date, min(day) AS first FROM truth LEFT JOIN evidence USING (person_id)
        GROUP BY person_id, diabetes, qualified_date""")
    cases = found.filter(diabetes="type 2")
    assert cases.height == pytest.approx(1600, rel=0.05)
    assert cases["first"].equals(cases["qualified_date"])
    assert found.filter(pl.col("diabetes").is_null())["first"].is_null().all()
    assert set(found.drop_nulls("first")["diabetes"]) == {"type 2", "type 1", "gestational"}


def test_icd_10_replaces_icd_9_in_october_2015(demo):
    eras = demo("""
        SELECT DISTINCT condition_source_value, condition_start_date >= '2015-10-01' FROM condition_occurrence
        WHERE condition_concept_id = 320128""")
    assert set(eras.rows()) == {("401.9", False), ("I10", True)}


def test_labs_agree_across_their_units(demo):
    medians = demo("""
        SELECT unit_source_value, median(value_as_number) FROM measurement
        WHERE measurement_concept_id IN (3004410, 40762352, 3016723, 3020564) GROUP BY ALL""")
    median = dict(medians.rows())
    assert median[None] == pytest.approx(median["%"], abs=0.3)
    assert 0.09148 * median["mmol/mol"] + 2.152 == pytest.approx(median["%"], abs=0.3)
    assert median["umol/L"] / 88.4 == pytest.approx(median["mg/dL"], rel=0.06)


def test_covariates_are_confounded_only_with_signal(demo, no_signal):
    def differences(database):
        covariates = pl.col("male", "age", "bmi", "smoker", "hypertension", "hypercholesterolaemia", "kidney_disease")
        case = pl.col("is_case")
        gap = (covariates.filter(case).mean() - covariates.filter(~case).mean()) / covariates.cast(pl.Float64).std()
        return database.tables["truth"].select(gap.abs()).row(0)

    assert min(differences(demo)) > 0.12
    assert max(differences(no_signal)) < 0.07


def test_without_signal_only_the_work_up_predicts(demo, no_signal):
    assert auroc_before(no_signal, gap=30) == pytest.approx(0.5, abs=0.025)
    assert auroc_before(no_signal, gap=0) > 0.75
    assert auroc_before(demo, gap=30) > 0.8


def test_without_signal_the_traps_remain(no_signal):
    early = (
        "events JOIN truth USING (person_id) WHERE concept_id = 1503297 AND day = index_date AND day < diagnosis_date"
    )
    assert no_signal.count(early) > 400
    sglt2 = "(SELECT DISTINCT person_id FROM events WHERE concept_id = 45774751)"
    assert no_signal.count(f"{sglt2} JOIN truth USING (person_id) WHERE diabetes IS NULL") > 50
    assert no_signal.count(f"{sglt2} ANTI JOIN (FROM events WHERE concept_id = 316139) USING (person_id)") == 0
    for bound in ("max(day) < '2015-10-01'", "min(day) >= '2015-10-01'"):
        assert no_signal.count(f"(SELECT 1 FROM events GROUP BY concept_id HAVING count(*) > 50 AND {bound})") > 20


def test_subtypes_show_in_the_codes_before_diagnosis(demo):
    rows = demo("""
        SELECT DISTINCT person_id, concept_id, subtype FROM events JOIN truth USING (person_id)
        WHERE day < index_date - 30 ORDER BY ALL""")
    assert adjusted_rand_score(*predict_from_codes(rows, "subtype", "predict")) > 0.8


def test_baseline_labs_cluster_into_the_ahlqvist_subtypes(demo):
    labs = demo("""
        SELECT ahlqvist, age, COLUMNS('_') FROM (
            PIVOT (
                SELECT person_id AS id, ahlqvist, age, '_' || measurement_concept_id AS test, value_as_number
                FROM measurement JOIN truth USING (person_id)
                WHERE measurement_date = baseline_date
                    AND measurement_concept_id IN (3004410, 3037110, 3016244, 3038553)
            ) ON test USING first(value_as_number))
        ORDER BY id""").drop_nulls()
    values = np.log(labs.drop("ahlqvist").to_numpy())
    clusters = KMeans(4, n_init=5, random_state=0).fit_predict((values - values.mean(axis=0)) / values.std(axis=0))
    assert labs.height > 800
    assert adjusted_rand_score(labs["ahlqvist"], clusters) > 0.7


def test_planted_hazard_ratios_are_in_the_records():
    ratios = {
        "mace": {"SIDD": 2},
        "egfr_decline": {"SIRD": 3},
        "new_drug_class": {"ageing": 0.5},
        "death": {"MOD": 1.7},
    }
    database = Database(
        6000, case_share=0.9, rows_per_person=80, hazard_ratios=ratios, risk_factor_effect=0, event_rate=3
    )
    for endpoint, planted in ratios.items():
        for subtype, ratio in planted.items():
            assert hazard_ratio(database, endpoint, subtype) == pytest.approx(ratio, rel=0.15), endpoint
    assert hazard_ratio(database, "mace", "MOD") < 1
    recoded = """
        condition_occurrence JOIN visit_occurrence USING (person_id, visit_occurrence_id) JOIN truth USING (person_id)
        WHERE condition_concept_id = 312327 AND condition_start_date > entry_date AND NOT mace_event"""
    assert database.count(recoded) > 50


@pytest.mark.parametrize(
    ("late_by", "first_row"),
    [
        ("labs", "concept_id = 3034485"),
        ("qualifying", "concept_id = 4193704"),
        ("enrolment", "concept_id = 903124"),
    ],
)
def test_a_late_subtype_looks_protected_only_from_the_wrong_start(late_by, first_row):
    options = {
        "hazard_ratios": {},
        "risk_factor_effect": 0,
        "event_rate": 6,
        "late_subtype": "MARD",
        "late_by": late_by,
    }
    database = Database(4000, case_share=0.9, rows_per_person=60, **options)
    assert hazard_ratio(database, "death", "MARD") == pytest.approx(1, abs=0.15)
    assert hazard_ratio(database, "death", "MARD", start="index_date") < 0.8
    late = f"events JOIN truth USING (person_id) WHERE ahlqvist = 'MARD' AND {first_row}"
    assert database(f"SELECT min(day - entry_date) FROM {late}").item() == 0


@pytest.mark.parametrize(
    "options",
    [
        {"people": 0},
        {"seed": -1},
        {"case_share": float("nan")},
        {"late_subtype": "mard"},
        {"late_by": "post"},
        {"hazard_ratios": {"stroke": {"MOD": 2}}},
        {"hazard_ratios": {"mace": {"MOD": 0}}},
    ],
)
def test_a_bad_option_is_refused(options):
    with pytest.raises(UsageError, match="must be"):
        generate(**{"people": 10} | options)
