evaluation:
  protocol:
    seeds: [0, 1, 2]
    max_rows: 10000
    # Leave out the table's whole source group and, as the paper does, the table alone.
    # The figures show the first of these.
    folds: [group, table]
  methods: null # null runs all of src/lotus_od/evaluation/methods.py
  timeout: 900 # seconds for one method on one table
  posterior_draws: 20000
  neighbour_counts: [1, 2, 3, 5, 10, 20, 40]
  many_neighbour_counts: [1, 3, 10, 30, 100, 300] # among the tables of all suites
  recognition_base: 500 # tables among which a half is looked for
  solvers:
    pairs: 8
    rows: 200
    ranks: [1, 2, 4, 6, 10, 20]
  search_budgets: [5, 10, 20, 50, 100]
  generated_tables: 10 # to plant errors in, beside the records that the weigher has not seen
  dirty: null # a folder whose subfolders each hold dirty.csv and clean.csv
  noise:
    rows: [200, 5000]
    columns: [3, 5, 10, 20, 50]
  analyst:
    rounds: 30
    rows_per_round: 1
    wrong_shares: [0.0, 0.1]
