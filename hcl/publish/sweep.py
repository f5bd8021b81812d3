"""``hcl run --vary``: one run for each value of a parameter, and a page that compares them."""

import io
import json
import re
import textwrap
from pathlib import Path
from typing import Any

import matplotlib
import nbformat
import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from nbformat.v4 import new_code_cell, new_markdown_cell, new_output

from hcl.publish import changes, run
from hcl.publish.folders import checksum, rescued, stale_files, write_whole
from hcl.publish.notebooks import Notebook
from hcl.publish.standalone import render
from hcl.study import page, plots
from hcl.study.page import text
from hcl.study.parameters import convert
from hcl.study.tables import to_csv

INDEX = "index.html"
MAX_NAME = 40  # Characters of a value in its folder's name. A path's last ones say the most.
MAX_TICK = 20  # Characters of a value below the figure's axis.


def sweep(
    notebook: Notebook, given: dict[str, Any], name: str, typed: str, folder: Path, fresh: bool
) -> Path:
    """Run each of the values that were ``typed`` for the parameter ``name``. Returns the index."""
    if name in given:
        raise ValueError(f"The parameter {name} cannot be both set and varied.")
    labels = list(dict.fromkeys(convert(typed, "list[str]")))
    values = {label: notebook.check(given | {name: label}) for label in labels}
    homes = _subfolders(name, labels)
    inputs = [path for chosen in values.values() for path in notebook.input_files(chosen)]
    listing = folder / f".{notebook.name}.sweep.json"  # The checksums of the files beside it.
    written = json.loads(listing.read_text()) if listing.exists() else {}
    plain_tables = [file for file in run.earlier_run(notebook, folder)[1] if file.endswith(".csv")]
    stale_files(folder, written, [INDEX, *written, *plain_tables], inputs)
    for label, home in homes.items():
        run.check_folder(notebook, values[label], folder / home)
    folder.mkdir(parents=True, exist_ok=True)

    files: dict[str, str] = {}
    with rescued(files, notebook.name):
        runs = {}
        for label, home in homes.items():
            print(f"Running {name} = {label}", flush=True)
            runs[label], _ = run.results(notebook, values[label], fresh)
            files |= {f"{home}/{file}": content for file, content in runs[label].items()}
        fixed = {key: value for key, value in values[labels[0]].items() if key != name}
        summary, main_result = _compared(notebook, fixed, name, runs, homes)
        checksums = {file: checksum(content) for file, content in summary.items()}
        files |= summary | {listing.name: json.dumps(checksums)}
        stale = stale_files(folder, written, list(summary), inputs)
        for label, home in homes.items():
            unused = run.check_folder(notebook, values[label], folder / home, list(runs[label]))
            stale += [f"{home}/{file}" for file in unused]
        write_whole(files, folder, stale)
    print(f"Wrote {folder / INDEX}{main_result}")
    return folder / INDEX


def _subfolders(name: str, labels: list[str]) -> dict[str, str]:
    """Each value's folder, with a name that every system allows and can tell from the others."""
    homes: dict[str, str] = {}
    for label in labels:
        home = f"{name}_" + re.sub(r"[^\w.-]+", "_", label)[-MAX_NAME:].strip("._")
        while home.casefold() in map(str.casefold, homes.values()):
            home += f"_{len(homes) + 1}"
        homes[label] = home
    return homes


def _stacked(name: str, tables: dict[str, str]) -> pd.DataFrame:
    """One table of several runs, with the parameter's value in the first column."""
    frames = {
        label: pd.read_csv(io.StringIO(csv), dtype=str, na_filter=False)
        for label, csv in tables.items()
        if csv.strip()
    }
    column = f"varied_{name}" if any(name in frame for frame in frames.values()) else name
    return pd.concat(frames or {"": pd.DataFrame()}, names=[column]).reset_index(column)


def _compared(
    notebook: Notebook,
    fixed: dict[str, Any],
    name: str,
    runs: dict[str, dict[str, str]],
    homes: dict[str, str],
) -> tuple[dict[str, str], str]:
    """The stacked tables and the index, by file name, and the main result for the terminal."""
    files = {}
    for file in sorted({file for made in runs.values() for file in made if file.endswith(".csv")}):
        tables = {label: made[file] for label, made in runs.items() if file in made}
        files[file] = to_csv(_stacked(name, tables))
    links = [f"- [{text(name)} = {text(v)}](./{homes[v]}/{notebook.name}.html)" for v in runs]
    downloads = ", ".join(f"[{text(file)}](./{file})" for file in files) or "none"
    title = f"{notebook.title}, by {name}"
    cells = [new_markdown_cell(f"# {text(title)}\n\n{changes.parameters(notebook, fixed)}")]
    by_quantity = {}
    if csv := files.get(f"{changes.MAIN}.csv"):
        result = changes.read(csv)
        result = result.rename(columns={result.columns[0]: "varied"})
        fig, by_quantity = _figure(result, name, list(runs)), _tables(result, name)
        files[f"{changes.MAIN}.svg"] = page.svg(fig)
        png, width = page.picture(fig)
        caption = f"The main result against {name}, with its spread."
        about = {"image/png": {"alt": caption, "width": width}}
        image = new_output("display_data", {"image/png": png}, metadata=about)
        cells.append(new_code_cell(outputs=[image]))
        cells.append(new_markdown_cell(f"{text(caption)}\n\n{changes.as_markdown(by_quantity)}"))
    ending = ["## The runs", *links, f"\nStacked tables: {downloads}."]
    cells.append(new_markdown_cell("\n".join(ending)))
    files[INDEX] = render(nbformat.from_dict({"cells": cells}), notebook, None, title)
    return files, changes.as_text(by_quantity)


def _tables(result: pd.DataFrame, name: str) -> dict[str, pd.DataFrame]:
    """For each quantity, a row per dataset and a column per value."""
    tables = {}
    for quantity, rows in result.groupby("quantity", sort=False):
        digits = changes.decimals(rows["value"])
        cells: dict[str, dict[str, str]] = {}
        for row in rows.itertuples():
            column = cells.setdefault(f"{name} = {row.varied}", {})
            column[row.dataset] = changes.shown(row.value, row.spread, digits)
        tables[str(quantity)] = pd.DataFrame(cells).fillna("–").reset_index(names="Dataset")
    return tables


def _figure(result: pd.DataFrame, name: str, labels: list[str]) -> Figure:
    """A panel for each quantity and a line for each dataset. The values are evenly spaced."""
    matplotlib.use("agg")  # Nothing needs a window.
    plots.use_book_style()
    datasets, quantities = list(result["dataset"].unique()), result.groupby("quantity", sort=False)
    fig, axes = plots.panels(len(quantities), columns=1, height=3.0, width=plots.NARROW + 1)
    shifts = np.linspace(-0.2, 0.2, len(datasets) + 2)[1:-1]  # So that the bars do not overlap.
    lines = {}
    for ax, (quantity, rows) in zip(axes, quantities):
        for dataset, points in rows.groupby("dataset", sort=False):
            at = datasets.index(dataset)
            x = points["varied"].map(labels.index) + shifts[at]
            palettes_used = at // len(plots.PALETTE)  # When colours repeat, the marker changes.
            marker = plots.MARKERS[palettes_used % len(plots.MARKERS)]
            style = {"color": f"C{at}", "marker": marker, "markersize": 4, "elinewidth": 0.8}
            lines[dataset] = ax.errorbar(x, points["value"], points["spread"].abs(), **style)
        ax.set_xticks(range(len(labels)), [label[-MAX_TICK:] for label in labels])
        ax.set(xlabel=name, ylabel=textwrap.fill(str(quantity), 28))
    fig.legend(lines.values(), lines, loc="outside upper center", ncols=3)
    return fig
