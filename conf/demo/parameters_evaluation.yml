evaluation:
  protocol:
    seeds: [0]
  posterior_draws: 2000
  neighbour_counts: [1, 2, 3, 6]
  many_neighbour_counts: [1, 3]
  solvers:
    pairs: 1
    rows: 100
    ranks: [1, 2, 6]
  search_budgets: [5, 20, 50]
  generated_tables: 2
  analyst:
    rounds: 3
    rows_per_round: 10
  noise:
    rows: [500]
    columns: [3, 50]
