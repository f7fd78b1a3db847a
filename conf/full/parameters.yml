# The settings of the shipped knowledge base and of docs/results.md.

corpus:
  keep_incidents: false
search:
  spaces: [paper, wide]
  max_rows: 2000
featurization:
  feature_maps: [ica, pca, none]
