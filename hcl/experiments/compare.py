"""The comparison chapter's protocol, for a reader's own classifiers."""

import pkgutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from hcl._validation import seeded_clone
from hcl.experiments import book_methods, nested_cv
from hcl.study import record
from hcl.study.comparison_results import Comparison
from hcl.study.datasets import as_dataset, read_with_warning


def _candidates(name: str, given: Any, seed: int) -> list[Any]:
    """A classifier, or a list of them, as a checked list of seeded clones."""
    estimators = list(given) if isinstance(given, list | tuple) and given else [given]
    for estimator in estimators:
        has_methods = all(hasattr(estimator, m) for m in ("fit", "predict", "get_params"))
        if isinstance(estimator, type) or not has_methods:
            raise ValueError(
                f"{name} must be a scikit-learn classifier, such as SVC(), or a list of them; "
                f"got {estimator!r}."
            )
    return [seeded_clone(estimator, seed) for estimator in estimators]


def imported(path: str, seed: int) -> nested_cv.Candidates:
    """The classifier, or list of them, that "module:Name" names. A class or function is called."""
    try:
        found = pkgutil.resolve_name(path)
    except (ImportError, AttributeError, ValueError) as error:
        raise ValueError(f"Cannot import the estimator {path!r}: {error}") from None
    name = f"Your {path.replace(':', '.').rpartition('.')[2]}"
    return {name: _candidates(path, found() if callable(found) else found, seed)}


def compare(
    methods: Mapping[str, Any],
    datasets: Sequence[str | Path] | Mapping[str, Any],
    *,
    folds: int = 4,
    repeats: int = 1,
    seed: int = 0,
    with_book: bool = True,
    n_jobs: int | None = None,
) -> Comparison:
    """Cross-validate your classifiers beside the book's, on the same folds.

    Each training fold goes through `preprocessor` by itself, and the classifiers are fitted on your
    own labels. Equal samples, and the samples of one subject, stay in one fold.

    All methods get the same tuning budget: the book's try as many settings as your longest list
    has candidates, up to ten. If your lists differ in length, each pair of methods is compared on
    as many candidates as both have. A classifier that tunes itself, such as a ``GridSearchCV``,
    counts as one candidate, so give its settings as a list instead.

    Parameters
    ----------
    methods : dict
        By name, a scikit-learn classifier. A list of classifiers is tuned: inner folds choose
        among them.
    datasets : list or dict
        Names and paths, as for `load_dataset`. Or by a name of your own, one of those or ``(X, y)``
        or ``(X, y, groups)``, with a dense ``X``. Data that `load_dataset` found subjects in is
        refused without ``groups``.
    folds : int, default=4
        The outer folds.
    repeats : int, default=1
        How often to repeat the cross-validation with other folds, which steadies the scores of
        small datasets.
    seed : int, default=0
        Decides the folds, and seeds any classifier that has no seed.
    with_book : bool, default=True
        Whether to add the book's methods. One of yours replaces any of the same name.
    n_jobs : int or None, default=None
        The number of processes. ``None`` uses all cores, or as many as ``HCL_JOBS`` says.

    Returns
    -------
    Comparison
        Its ``scores``, ``summary`` and ``pairwise`` are DataFrames. The last sets each of your
        methods against every other, with 95% intervals that hold together within a score. They
        are those of Wilcoxon's signed-rank test, or Student's if there are too few datasets for
        it: 6 are needed for one pair, and 10 for fifteen. Its ``latex()`` gives a table for a
        paper, and ``save(folder)`` writes the tables as CSV and LaTeX, with SVG figures.

    Examples
    --------
    >>> from sklearn.dummy import DummyClassifier
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from hcl import compare
    >>> methods = {"Bayes": GaussianNB(), "Guess": DummyClassifier()}
    >>> result = compare(methods, ["iris", "wine", "seeds"], with_book=False)
    >>> result.pairwise.loc[0, ["score", "method", "rival", "verdict"]].tolist()
    ['accuracy', 'Bayes', 'Guess', 'better']
    """
    if not isinstance(methods, Mapping) or not methods or not datasets:
        raise ValueError("compare needs a dict of classifiers by name, and at least one dataset.")
    yours = {name: _candidates(name, given, seed) for name, given in methods.items()}
    book = book_methods.candidates(max(map(len, yours.values())), seed) if with_book else {}
    everyone = yours | {name: models for name, models in book.items() if name not in yours}
    data = {
        name: read_with_warning(source) if isinstance(source, str | Path) else as_dataset(source)
        for name, source in _by_name(datasets).items()
    }
    names = list(everyone)
    pairs = [(mine, other) for at, mine in enumerate(yours) for other in names[at + 1 :]]
    with record.ignored():  # So that all methods are timed on the same machine.
        fits = nested_cv.nested_fits(everyone, data, folds, seed, n_jobs, repeats)
    return nested_cv.tabulate(fits, pairs)


def _by_name(datasets: Any) -> Mapping[str, Any]:
    if isinstance(datasets, Mapping):
        return datasets
    names = [datasets] if isinstance(datasets, str | Path) else datasets
    if not all(isinstance(name, str | Path) for name in names):
        raise ValueError('Data in memory needs a name: pass datasets={"my data": (X, y)}.')
    return {str(name): name for name in names}
