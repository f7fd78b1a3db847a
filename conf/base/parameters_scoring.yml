model: null # the model to score with; null is the latest that `kedro run` has fitted
gate: false # true ends the run with status 3 if the table has changed
