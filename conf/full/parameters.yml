# The settings of the shipped knowledge base and of docs/results.md.

search:
  search: grid
featurization:
  feature_maps: [ica, pca, none]
