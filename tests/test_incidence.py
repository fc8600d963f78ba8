import polars as pl
from hypothesis import given
from hypothesis import strategies as st

from omop_t2d.incidence import code_matrix

ids = st.sampled_from([-(2**63), -1, 0, 7, 2**53, 2**53 + 1])


@given(st.sets(st.tuples(ids, ids)), st.lists(ids, unique=True, min_size=1), st.lists(ids, unique=True, min_size=1))
def test_the_matrix_equals_a_loop_over_cells(pairs, people, concepts):
    features = pl.DataFrame(list(pairs), schema={"person_id": pl.Int64, "concept_id": pl.Int64}, orient="row")
    matrix = code_matrix(features, pl.Series(people), pl.Series(concepts))
    assert matrix.toarray().tolist() == [[(person, concept) in pairs for concept in concepts] for person in people]
    assert matrix.has_sorted_indices
