featurization:
  feature_maps: [ica] # selection uses ica; the study's ablations also compare pca and none
  rank: 6 # of GW-LR; it must be the rank of the knowledge base
  max_rows: 2000
  sampling: random # or stratified, by row norm
