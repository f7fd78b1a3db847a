contamination: null # the share of rows to flag; null flags those that are probably wrong
n_outliers: null # or their number
clean: false # true says that the rows are known to be good
label: null # a column to keep out of the fit and to check the scores against
verdicts: null # a file of reviewed rows
verdicts_encoding: null # of that file, if it is not UTF-8
format: csv # of the scores: csv, tsv, parquet or xlsx

entity: null # the column that tells series apart; null detects it
time: null # the column that puts a series in order; null detects it

ignore: []
kinds: {} # for example kinds.postcode=category

# These are worked out from the file. LOTUS says so when it needs one.
separator: null
encoding: null
sheet: null
header_row: null
decimal: null
date_order: null
