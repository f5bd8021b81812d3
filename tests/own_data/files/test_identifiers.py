import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier

from hcl.study import evaluation
from hcl.study.datasets import read, without_small_classes

N, SUBJECTS = 300, 75
ROW = np.arange(N)
EVEN = ROW // 4
UNEVEN = np.sort(np.r_[np.arange(SUBJECTS), np.random.default_rng(1).integers(SUBJECTS, size=225)])
COIN = np.random.default_rng(2).integers(2, size=N)
SERIAL = np.sort(np.random.default_rng(3).choice(900_000, N, replace=False)) + 100_000


def noise(tmp_path, labels, subject=ROW, shuffle=False, **columns):
    """A file whose features tell subjects apart, and say nothing else about the label."""
    rng = np.random.default_rng(0)
    features = rng.normal(size=(N, 3))[subject] + rng.normal(0, 0.05, (N, 3))
    frame = pd.DataFrame(features.round(3), columns=list("abc")).assign(**columns, y=labels * 1)
    frame.sample(frac=1, random_state=0).sort_index(
        key=lambda i: i * (not shuffle), kind="stable"
    ).to_csv(tmp_path / "noise.csv", index=False)
    return tmp_path / "noise.csv"


def accuracy(data):
    tree = {"tree": DecisionTreeClassifier(random_state=0)}
    records = evaluation.cross_validate(tree, {"noise": data}, 4, 0)
    return evaluation.summarise(records)["balanced_accuracy"].item()


def names(codes):
    return [f"K-{code:03}" for code in codes]


# The label, each row's subject, and the columns that would give the label away.
LEAKS = {
    "row number": (ROW < 150, ROW, {"n": ROW}),
    "row number with gaps": (ROW < 150, ROW, {"n": ROW + ROW // 30}),
    "titled serial": (ROW < 150, ROW, {"SampleID": SERIAL}),
    "titled subject": (EVEN < 37, EVEN, {"PatNr": 1000 + EVEN}),
    "titled serial of a subject": (COIN[UNEVEN], UNEVEN, {"mrn": SERIAL[UNEVEN]}),
    "numbered subject": (COIN[UNEVEN], UNEVEN, {"mouse": UNEVEN + 500}),
    "named subject": (COIN[UNEVEN], UNEVEN, {"Tier": names(UNEVEN)}),
    "subject whose label varies": (COIN[EVEN] ^ (ROW % 15 == 0), EVEN, {"mouse": EVEN}),
    "subject with two names": (EVEN < 37, EVEN, {"id": EVEN, "chart": names(EVEN), "k": EVEN + 9}),
    "subject within family": (COIN[ROW // 6], ROW // 6, {"id": ROW // 2, "family_id": ROW // 6}),
}


@pytest.mark.parametrize("shuffle", [False, True])
@pytest.mark.parametrize("kind", LEAKS)
def test_noise_scores_at_chance_whatever_leaks(kind, shuffle, tmp_path):
    labels, subject, columns = LEAKS[kind]
    path = noise(tmp_path, labels, subject, shuffle, **columns)
    assert accuracy(read(path, keep=list(columns), groups="none")) > 0.8
    try:
        data = read(path)
    except ValueError as question:
        assert shuffle and kind == "subject with two names", question
        data = read(path, ignore="k")
    assert list(data.X) == ["a", "b", "c"] and accuracy(data) < 0.67


@pytest.mark.parametrize("labels", [ROW < 150, ROW // 20 % 2, (ROW < 150) ^ (ROW % 4 == 0)])
def test_a_serial_that_predicts_could_be_a_measurement(labels, tmp_path):
    path = noise(tmp_path, labels, shuffle=True, accession=SERIAL)
    with pytest.raises(ValueError, match="'accession'.*keep.*ignore"):
        read(path)
    assert accuracy(read(path, ignore="accession")) < 0.62
    assert all("accession" in read(path, keep=keep)[0] for keep in ("accession", "*"))


def test_a_weak_trend_in_a_long_file_needs_no_question(tmp_path):
    row = np.arange(3600)
    ill = np.random.default_rng(0).random(3600) < np.where(row < 1800, 0.45, 0.55)
    pd.DataFrame({"income": 7 * row, "y": ill}).to_csv(tmp_path / "long.csv", index=False)
    assert list(read(tmp_path / "long.csv").X) == ["income"]


def test_a_number_that_subjects_share_could_be_a_trait(tmp_path):
    path = noise(tmp_path, COIN[UNEVEN], UNEVEN, chart=SERIAL[UNEVEN])
    with pytest.raises(ValueError, match="'chart'.*keep.*groups"):
        read(path)
    assert accuracy(read(path, groups="chart")) < 0.67


def test_a_time_stamp_that_predicts_is_asked_about(tmp_path):
    stamps = 45_000 + SERIAL / 7000
    assert "when" in read(noise(tmp_path, COIN, when=stamps))[0]
    with pytest.raises(ValueError, match="'when'.*keep.*ignore"):
        read(noise(tmp_path, ROW < 150, when=stamps))


@pytest.mark.parametrize("n_subjects, shuffle", [(8, False), (11, True)])
def test_a_few_subjects_of_many_rows_are_asked_about(n_subjects, shuffle, tmp_path):
    mouse = ROW * n_subjects // N
    with pytest.raises(ValueError, match="'mouse'.*keep.*groups"):
        read(noise(tmp_path, mouse % 2, mouse, shuffle, mouse=names(mouse)))


def test_measurements_stay_whatever_their_title_or_order(tmp_path):
    rng = np.random.default_rng(0)
    age = rng.integers(20, 80, N)
    columns = {"income": SERIAL, "NO": rng.integers(200, size=N), "Id": rng.random(N), "age": age}
    data = read(noise(tmp_path, age + rng.normal(0, 5, N) > 50, **columns))
    assert list(data.X)[3:] == list(columns) and data.subjects is None


def test_a_subject_that_is_ignored_still_groups_the_rows(tmp_path):
    data = read(noise(tmp_path, np.where(ROW == 0, 2, COIN[EVEN]), EVEN, id=EVEN), ignore="id")
    assert data.subjects.tolist() == EVEN.tolist()
    data = without_small_classes(data, 2)
    assert evaluation.fold_groups(data).tolist() == EVEN[1:].tolist() and data.lines[0] == 3


def test_crossed_subjects_need_a_choice(tmp_path):
    path = noise(tmp_path, COIN, patient_id=EVEN, doctor_id=ROW % 13)
    with pytest.raises(ValueError, match="any of.*groups"):
        read(path)
    assert list(read(path, groups="patient_id")[0]) == ["a", "b", "c"]


@pytest.mark.parametrize(
    "title, values, labels",
    [
        ("age", ROW + 20, ROW < 150),
        ("age", ROW, COIN),
        ("Jahrgang", ROW + 1700, COIN),
        ("height", ROW + 1, ROW < 150),
        ("height", ROW + 50 + ROW // 30 - (ROW == 1), ROW < 150),
    ],
)
def test_consecutive_numbers_could_be_a_measurement(title, values, labels, tmp_path):
    path = noise(tmp_path, labels, **{title: values})
    with pytest.raises(ValueError, match=f"'{title}'.*keep.*ignore"):
        read(path)
    assert read(path, keep=title).X[title].tolist() == values.tolist()


def test_copies_of_whole_rows_make_no_subjects(tmp_path):
    path = noise(tmp_path, COIN, income=SERIAL)
    header, rows = path.read_text().split("\n", 1)
    path.write_text(f"{header}\n{rows}{rows}")
    data = read(path)
    assert "income" in data.X and data.subjects is None


def test_ages_in_equal_blocks_are_no_subjects(tmp_path):
    data = read(noise(tmp_path, COIN, age=EVEN + 20))
    assert "age" in data.X and data.subjects is None


@pytest.mark.parametrize(
    "title, values, labels",
    [("S.No.", ROW + 1, ROW < 150), ("index", ROW + 500, ROW < 150), ("Zeile", ROW + 1, COIN)],
)
def test_row_numbers_are_dropped(title, values, labels, tmp_path):
    assert list(read(noise(tmp_path, labels, **{title: values})).X) == ["a", "b", "c"]
