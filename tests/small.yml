# Parameters with which each notebook runs in seconds.
tour: {dataset: iris, folds: 2}
background: {dataset: iris, folds: 2}
nglvq_granules: {delta: 0.25}
nglvq_learning: {dataset: haberman, max_iter: 20, distance: relative}
nglvq_experiments: {datasets: [iris], deltas: [0.2, 0.4], n_seeds: 2, max_iter: 20, folds: 2}
hidden_reduction: {dataset: haberman, n_components: 1}
hidden_clustering: {dataset: haberman, min_samples: 4}
hidden_union: {rare: [1, 2, 0], common: [9, 3, 3]}
hidden_experiments:
  {datasets: [wine, StarLightCurves], n_components: [2], min_samples: [2], n_radii: 4, loo_rows: 0, repeats: 2, folds: 2, series: sonar}
dcknn_clustering: {dataset: iris, n_subgroups: 1}
dcknn_neighbors: {dataset: iris, n_neighbors: 1}
dcknn_experiments: {datasets: [iris-n, Computers], n_splits: 1, max_k: 3, betas: [2], n_basis: 5}
dcknn_simulations: {n_rows: 60, n_features: 4, n_repeats: 1, max_k: 2}
soft_granules: {dataset: iris, datasets: [iris, wine], merged: [iris], folds: 2}
soft_neighbors: {dataset: iris, datasets: [iris, wine], folds: 2}
comparison: {datasets: [iris, wine], folds: 3, repeats: 1, n_candidates: 2, n_trees: 3, estimator: "sklearn.naive_bayes:GaussianNB"}
when_subgroups_help:
  {subclass_datasets: [iris], datasets: [haberman], dataset: iris, n_mergers: 1, max_samples: 60, folds: 2, separations: [6], angles: [0, 180], sample_sizes: [80], repeats: 1}
worst_class: {datasets: [iris, haberman], folds: 2}
untouched_data: {tables: [iris], max_samples: 90, folds: 2}
conclusion: {margin: 20}
speed:
  {dense_rows: 100, forest_rows: 300, nglvq_rows: 1000, hidden_rows: 1000, search_rows: 1000, dcknn_rows: 1000, datasets: [iris], n_radii: 3}
your_data: {dataset: iris, folds: 2}
your_variant: {datasets: [iris], paper_datasets: [iris-n], n_splits: 2, repeats: 1}
departures: {datasets: [iris], folds: 2}
