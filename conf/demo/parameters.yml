# The whole study on a small corpus that needs no download, in a folder of its own.

data: data/demo
cache: ${data}/02_intermediate/evaluations
corpus:
  keep_incidents: false
search:
  spaces: [paper, wide]
  max_rows: 300
featurization:
  feature_maps: [ica, pca, none]
