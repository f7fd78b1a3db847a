"""The paper's study on our own measurements: folds, baselines, statistics and figures."""
