# docs/study.md describes each of these.

_run: &run
  type: pandas.CSVDataset
  versioned: true
  load_args:
    dtype: {table: str, source_group: str}
  metadata:
    kedro-viz: {layer: model_output, preview_args: {nrows: 40}}

_table: &table
  <<: *run
  metadata:
    kedro-viz: {layer: reporting, preview_args: {nrows: 100}}

_figure: &figure
  type: lotus_od.datasets.FigureDataset
  versioned: true
  metadata:
    kedro-viz: {layer: reporting}

# One row for each run.
study_results:
  <<: *run
  filepath: ${parameter:data}/07_model_output/study/results.csv
study_suite_results:
  <<: *run
  filepath: ${parameter:data}/07_model_output/study/suite_results.csv
study_reviews:
  <<: *run
  filepath: ${parameter:data}/07_model_output/study/reviews.csv
study_halves:
  <<: *run
  filepath: ${parameter:data}/07_model_output/study/halves.csv
study_guard:
  <<: *run
  filepath: ${parameter:data}/07_model_output/study/guard.csv
study_planted:
  <<: *run
  filepath: ${parameter:data}/07_model_output/study/planted.csv
study_planted_errors:
  <<: *run
  filepath: ${parameter:data}/07_model_output/study/planted_errors.csv
study_planted_findings:
  <<: *run
  filepath: ${parameter:data}/07_model_output/study/planted_findings.csv

study_planted_summary:
  <<: *table
  filepath: ${parameter:data}/08_reporting/study/planted_summary.csv
study_planted_kinds:
  <<: *table
  filepath: ${parameter:data}/08_reporting/study/planted_kinds.csv
study_calibration:
  <<: *table
  filepath: ${parameter:data}/08_reporting/study/calibration.csv
study_dirty:
  <<: *table
  filepath: ${parameter:data}/08_reporting/study/dirty.csv
study_stability:
  <<: *table
  filepath: ${parameter:data}/08_reporting/study/stability.csv
study_shaped_noise:
  <<: *table
  filepath: ${parameter:data}/08_reporting/study/shaped_noise.csv
study_summary:
  <<: *table
  filepath: ${parameter:data}/08_reporting/study/summary.csv
study_roc_auc:
  <<: *table
  filepath: ${parameter:data}/08_reporting/study/roc_auc.csv
study_average_precision:
  <<: *table
  filepath: ${parameter:data}/08_reporting/study/average_precision.csv
study_cpu_seconds:
  <<: *table
  filepath: ${parameter:data}/08_reporting/study/cpu_seconds.csv
study_rope:
  <<: *table
  filepath: ${parameter:data}/08_reporting/study/rope.csv
study_beside_paper:
  <<: *table
  filepath: ${parameter:data}/08_reporting/study/beside_paper.csv
study_paper_agreement:
  <<: *table
  filepath: ${parameter:data}/08_reporting/study/paper_agreement.csv
study_neighbours:
  <<: *table
  filepath: ${parameter:data}/08_reporting/study/neighbours.csv
study_many_neighbours:
  <<: *table
  filepath: ${parameter:data}/08_reporting/study/many_neighbours.csv
study_recognition:
  <<: *table
  filepath: ${parameter:data}/08_reporting/study/recognition.csv
study_solvers:
  <<: *table
  filepath: ${parameter:data}/08_reporting/study/solvers.csv
study_searches:
  <<: *table
  filepath: ${parameter:data}/08_reporting/study/searches.csv
study_suite_summary:
  <<: *table
  filepath: ${parameter:data}/08_reporting/study/suite_summary.csv
study_noise:
  <<: *table
  filepath: ${parameter:data}/08_reporting/study/noise.csv
study_review_summary:
  <<: *table
  filepath: ${parameter:data}/08_reporting/study/review_summary.csv
study_guard_summary:
  <<: *table
  filepath: ${parameter:data}/08_reporting/study/guard_summary.csv
study_clean_fit:
  <<: *table
  filepath: ${parameter:data}/08_reporting/study/clean_fit.csv
study_halves_summary:
  <<: *table
  filepath: ${parameter:data}/08_reporting/study/halves_summary.csv

study_calibration_figure:
  <<: *figure
  filepath: ${parameter:data}/08_reporting/study/calibration.png
study_simplex_default:
  <<: *figure
  filepath: ${parameter:data}/08_reporting/study/simplex_default.png
study_simplex_paper:
  <<: *figure
  filepath: ${parameter:data}/08_reporting/study/simplex_paper.png
study_critical_difference:
  <<: *figure
  filepath: ${parameter:data}/08_reporting/study/critical_difference.png
study_distances_figure:
  <<: *figure
  filepath: ${parameter:data}/08_reporting/study/distances.png
study_neighbours_figure:
  <<: *figure
  filepath: ${parameter:data}/08_reporting/study/neighbours.png
study_solvers_figure:
  <<: *figure
  filepath: ${parameter:data}/08_reporting/study/solvers.png
study_searches_figure:
  <<: *figure
  filepath: ${parameter:data}/08_reporting/study/searches.png

study_page:
  type: lotus_od.datasets.PageDataset
  filepath: ${parameter:data}/08_reporting/study/study.html
  versioned: true
  metadata:
    kedro-viz: {layer: reporting}
