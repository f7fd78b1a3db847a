# The whole study on a small corpus that needs no download, in a folder of its own.

data: data/demo
cache: ${data}/02_intermediate/evaluations
search:
  search: grid
  max_rows: 300
featurization:
  feature_maps: [ica, pca, none]
