"""From a messy file with repeated subjects to labelled new rows, through the report itself."""

import html
import re
from pathlib import Path

import matplotlib.pyplot as plt
import nbformat
import numpy as np
import pandas as pd
import pytest

from hcl.publish.notebooks import Notebook
from hcl.publish.run import run
from hcl.study import page
from hcl.study.tables import to_csv

PARAMETERS = {"dataset": "visits.csv", "new_rows": "new.csv", "folds": 3}


def clinic(n_patients, seed):
    """Four visits each. Only the home bears on the diagnosis; the rest tells patients apart."""
    rng = np.random.default_rng(seed)
    patient = np.arange(n_patients).repeat(4)
    rents = rng.random(n_patients) < 0.5
    ill = rents ^ (rng.random(n_patients) < 0.2)
    traits = rng.normal(size=(n_patients, 3))[patient] + rng.normal(0, 0.02, (len(patient), 3))
    visits = pd.DataFrame(traits.round(3), columns=["Größe", "pulse", "balance"])
    visits.insert(0, "PatNr", [f"{number:04}" for number in patient])
    return visits.assign(
        home=np.where(rents, "rent", "own")[patient],
        diagnosis=np.where(ill, "ill", "well")[patient],
    )


def report(folder):
    notebook = Notebook("your_data")
    return run(notebook, notebook.check(PARAMETERS), Path(folder)).read_text()


def tables(monkeypatch, **parameters):
    """The report's tables by name, from its cells run in this process, with no figure rendered."""
    kept, variables = {}, {}
    monkeypatch.setattr(page, "keep", lambda table, name: kept.update({name: table}))
    monkeypatch.setattr(page, "figure", lambda figure, caption: plt.close(figure))
    with plt.rc_context():
        for cell in nbformat.read(Notebook("your_data").path, 4).cells:
            if cell.cell_type == "code":
                exec(cell.source, variables)
            if "parameters" in cell.metadata.get("tags", []):
                variables |= PARAMETERS | parameters
    return kept


@pytest.mark.filterwarnings("ignore:Decoded", "ignore:Unseen")
def test_from_a_messy_file_to_labelled_new_rows(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    old, new = clinic(100, 0), clinic(10, 1).drop(columns="diagnosis")
    old.loc[5, "pulse"], old.loc[7, "diagnosis"] = np.nan, None
    saved = "Visits, all wards\n\n" + old.to_csv(sep=";", decimal=",", index=False) + "Source: us\n"
    Path("visits.csv").write_text(saved, encoding="cp1252", newline="\r\n")
    new["home"] = new["home"].str.title()
    new.loc[0, "home"], new.loc[1, "home"] = "=boat", None
    new.iloc[:, ::-1].rename(columns=str.upper).to_csv("new.csv", index=False)

    written = report("out")
    assert "into 100 subjects" in written and "Unseen categories" in written
    # Knowing the patient would give nearly 1. Knowing the home gives 0.8 at best.
    scores = pd.read_csv("out/scores.csv", index_col="method")
    assert scores["accuracy"].max() < 0.88 and scores.loc[scores["chosen"], "accuracy"].item() > 0.7
    assert pd.read_csv("out/classes.csv")["subjects"].sum() == 100
    assert pd.read_csv("out/importances.csv")["column"][0] == "home"
    held_out = pd.read_csv("out/held_out_predictions.csv")
    assert [saved.splitlines()[n - 1].split(";")[-1] for n in held_out["line"]] == [
        *held_out["label"]
    ]
    confusion = pd.read_csv("out/confusion.csv", index_col=0).sort_index().sort_index(axis=1)
    assert (confusion == pd.crosstab(held_out["label"], held_out["prediction"])).all(axis=None)

    given, labelled = (pd.read_csv(f, dtype=str) for f in ("new.csv", "out/new_predictions.csv"))
    added = ["prediction", "probability_ill", "probability_well", "reasons", "caution"]
    assert list(labelled) == [*given, *added] and list(held_out)[-2:] == added[1:3]
    assert labelled["caution"].dropna().to_dict() == {0: "home is =boat, an unseen category"}
    assert labelled["reasons"][2:].str.startswith("home is ").mean() > 0.85
    assert labelled[list(given)].equals(given.replace("=boat", "'=boat"))
    expected = new["home"].map({"Rent": "ill", "Own": "well"})
    assert (labelled["prediction"] == expected)[2:].mean() > 0.85

    program = {}
    exec(html.unescape(re.search('"language-python">(.*?)</code>', written, re.DOTALL)[1]), program)
    assert program["predictions"].tolist() == labelled["prediction"].tolist()
    assert np.allclose(program["probabilities"], labelled[added[1:3]].astype(float))

    again = tables(monkeypatch, method=scores["chosen"].idxmax())
    assert len(again["scores"]) == 1
    assert to_csv(again["new_predictions"]) == Path("out/new_predictions.csv").read_text("utf-8")
