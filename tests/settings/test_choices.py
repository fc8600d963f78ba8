import pytest

from omop_t2d import UsageError
from omop_t2d.settings.choices import read_choices, resolve


def study_file(tmp_path, content):
    path = tmp_path / "study.toml"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def test_a_choice_is_laid_over_the_protocol(tmp_path):
    settings = resolve(read_choices(study_file(tmp_path, 'protocol = "paper"\n[model]\nrepeats = 2')))
    assert (settings.model.repeats, settings.model.graph) == (2, "all")


def test_a_file_saved_on_windows_reads_the_same(tmp_path):
    assert read_choices(study_file(tmp_path, b"\xef\xbb\xbf[model]\r\n\r\nrepeats = 2\r\n")) == {
        "model": {"repeats": 2}
    }


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("[model]\nrepeets = 2", "Did you mean model.repeats"),
        ("[model]\nREPEATS = 2", "Did you mean model.repeats"),
        ("[matching]\nmin_cases = 20", "Did you mean model.min_cases"),
        ("min_cases = 20", "Did you mean model.min_cases"),
        ("[modle]\nrepeats = 2", "Did you mean model"),
        ("[modle]", "Did you mean model"),
        ("[model]\nrepeats = 0", "model.repeats: Input should be greater"),
        ("model = 3", "model: "),
        ('protocol = "papers"', "'recommended' or 'paper'"),
        ("[protocol]\nname = 1", "'recommended' or 'paper'"),
        ("[biomarkers]\nholdout = 0,5", "line 2"),
        ("[biomarkers]\nholdout = nan", "biomarkers.holdout"),
        ("[model]\nrepeats = 2".encode("utf-16"), "Save it as UTF-8"),
    ],
)
def test_a_mistake_names_the_file_and_the_remedy(tmp_path, content, message):
    with pytest.raises(UsageError, match=message) as error:
        read_choices(study_file(tmp_path, content))
    assert "study.toml" in str(error.value)
