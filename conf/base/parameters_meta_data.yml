corpus:
  folder: data/01_raw/adbench # `kedro run --pipelines download` fills it
  label: null # the label column of CSV, Excel or Parquet files; null reads .npz files
  keep_incidents: true # keep what each table's outliers were like, to find them in later tables

# Further folders of .npz files. The ranker is learnt from them. The first two are also searched,
# in the wide space alone.
suites:
  rare_events: null
  class_tasks: null
  macrodata: null

# A folder of CSV files to plant errors in, from which the weigher is learnt. With null, the
# knowledge base keeps the weigher that it has, or uses the shipped one.
records: null
planting:
  per_table: 12
  generated_tables: 700

extend: null # the knowledge base to add to: shipped, a path, or null for an empty one

# As `lotus learn` searches.
search:
  search: grid # or evolution, random, asha
  spaces: [wide] # add paper for method=paper; each space has the budget to itself
  metric: roc_auc # or average_precision
  max_evaluations: null # for each table; without a budget, 100 or the whole grid
  max_seconds: null
  timeout: 300 # seconds for one evaluation
  max_rows: 4000
