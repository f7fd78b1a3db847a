evaluation:
  protocol:
    seeds: [0]
    max_rows: 300
    folds: [group, table]
  methods: null
  timeout: 300
  posterior_draws: 2000
  suites:
    rare_events: null
    class_tasks: null
  neighbour_counts: [1, 2, 3, 6]
  solvers:
    pairs: 1
    rows: 60
    ranks: [1, 6]
  search_budgets: [5, 20, 50]
  noise:
    rows: [500]
    columns: [3, 50]
  analyst:
    rounds: 3
    rows_per_round: 5
    wrong_shares: [0.0, 0.1]
