# Set any of these for one run: kedro run --params input=orders.csv,contamination=0.01
# docs/reference.md describes them all.

input: data/01_raw/example_orders.csv
knowledge: null # the path of a knowledge base; null is the shipped one
method: default # or paper
seed: 0

data: data # the folder that results are written to
cache: ${data}/02_intermediate/evaluations # finished evaluations, keyed by content
workers:
  processes: null # null is one for each core
  scheduler: null # the address of a Dask scheduler, in place of local processes
