import pandas as pd

from hcl.study import ABOUT, RESULT, page, plots, slider


def test_a_mean_with_its_spread():
    mean, spread = pd.Series([0.5, 0.25, None]), pd.Series([0.125, None, 1])
    assert page.with_spread(mean, spread, 2).tolist() == ["0.50 ± 0.12", "0.25", "–"]


def test_a_kept_table_has_its_index_and_no_formula(monkeypatch):
    shown = []
    monkeypatch.setattr(page, "display", lambda bundle, raw: shown.append(bundle))
    page.keep(pd.DataFrame({"x": [-1 / 3]}, pd.Index(["=A1"], name="name")), "t")
    assert shown[0][RESULT] == {"name": "t", "csv": "name,x\n'=A1,-0.3333333333\n"}


def test_a_sliders_picture_and_vector_file_are_its_starting_frame(monkeypatch):
    def draw(i):
        fig, (ax,) = plots.panels(height=1, width=1 + i)
        ax.set_title(f"frame {i}")
        return fig

    shown = []
    monkeypatch.setenv("HCL_SVG", "1")
    monkeypatch.setattr(page, "display", lambda data, metadata, raw: shown.append((data, metadata)))
    slider.frames(draw, ["a", "b", "c"], "A caption.", start=1)
    (data, metadata), _ = shown
    assert f'{data["image/png"]}" alt="b" width="220">' in data["text/html"]
    assert "frame 1" in metadata[ABOUT]["svg"]
