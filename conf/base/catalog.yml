# ${parameter:name} is the value of a parameter, whether a file or --params set it.

_raw: &raw
  metadata:
    kedro-viz: {layer: raw}

_primary: &primary
  metadata:
    kedro-viz: {layer: primary}

_feature: &feature
  versioned: true
  metadata:
    kedro-viz: {layer: feature}

_model_input: &model_input
  versioned: true
  metadata:
    kedro-viz: {layer: model_input, preview_args: {nrows: 50}}

_model: &model
  versioned: true
  metadata:
    kedro-viz: {layer: model}

_model_output: &model_output
  versioned: true
  metadata:
    kedro-viz: {layer: model_output}

_reporting: &reporting
  versioned: true
  metadata:
    kedro-viz: {layer: reporting}

# The user's table and what LOTUS finds in it.

input_table:
  <<: *raw
  type: lotus_od.datasets.TableDataset
  filepath: ${parameter:input}
  separator: ${parameter:separator}
  encoding: ${parameter:encoding}
  sheet: ${parameter:sheet}
  header_row: ${parameter:header_row}

verdicts:
  <<: *raw
  type: lotus_od.datasets.TableDataset
  filepath: ${parameter:verdicts}
  encoding: ${parameter:verdicts_encoding}
  optional: true

knowledge:
  <<: *raw
  type: lotus_od.datasets.KnowledgeDataset
  filepath: ${parameter:knowledge}
  if_unset: shipped

saved_model:
  <<: *raw
  type: lotus_od.datasets.SavedModelDataset
  filepath: ${parameter:model}
  if_unset: ${parameter:data}/06_models/model

settings:
  <<: *primary
  type: MemoryDataset

table_sketches:
  <<: *feature
  type: lotus_od.datasets.SketchesDataset
  filepath: ${parameter:data}/04_feature/table_sketches.lotus

table_distances:
  <<: *model_input
  type: pandas.CSVDataset
  filepath: ${parameter:data}/05_model_input/table_distances.csv
  load_args: &exactly
    keep_default_na: false
    dtype: {table: str, other: str}

recommendation:
  <<: *model
  type: json.JSONDataset
  filepath: ${parameter:data}/06_models/recommendation.json

model:
  <<: *model
  type: lotus_od.datasets.ModelDataset
  filepath: ${parameter:data}/06_models/model

scores:
  type: lotus_od.datasets.ScoresDataset
  filepath: ${parameter:data}/07_model_output/scores.${parameter:format}
  <<: *model_output

findings:
  <<: *model_output
  type: lotus_od.datasets.FindingsDataset
  filepath: ${parameter:data}/07_model_output/findings.csv

summary:
  <<: *reporting
  type: json.JSONDataset
  filepath: ${parameter:data}/08_reporting/summary.json

report:
  <<: *reporting
  type: lotus_od.datasets.PageDataset
  filepath: ${parameter:data}/08_reporting/report.html

# Labelled tables and what LOTUS learns from them.

corpus:
  <<: *raw
  type: lotus_od.datasets.CorpusDataset
  path: ${parameter:corpus.folder}
  label: ${parameter:corpus.label}

records:
  <<: *raw
  type: lotus_od.datasets.RecordsDataset
  path: ${parameter:records}

earlier_knowledge:
  <<: *raw
  type: lotus_od.datasets.KnowledgeDataset
  filepath: ${parameter:extend}
  if_unset: empty

performance_table:
  type: pandas.CSVDataset
  filepath: ${parameter:data}/03_primary/performance_table.csv
  versioned: true
  load_args:
    keep_default_na: false
    na_values: [""]
    dtype: {table: str, source_group: str, error: str}
  metadata:
    kedro-viz: {layer: primary, preview_args: {nrows: 50}}

corpus_sketches:
  <<: *feature
  type: lotus_od.datasets.SketchesDataset
  filepath: ${parameter:data}/04_feature/corpus_sketches.lotus

knowledge_base:
  type: lotus_od.datasets.KnowledgeDataset
  filepath: ${parameter:data}/04_feature/knowledge_base.lotus
  <<: *feature

corpus_distances:
  <<: *model_input
  type: pandas.CSVDataset
  filepath: ${parameter:data}/05_model_input/corpus_distances.csv
  load_args: *exactly

# Passed from node to node as they are. By default Kedro would copy each of them.

_uncopied: &uncopied
  type: MemoryDataset
  copy_mode: assign

table:
  <<: [*uncopied, *primary]
table_sample:
  <<: [*uncopied, *primary]
suites:
  <<: [*uncopied, *primary]
results: *uncopied
known_tables: *uncopied
ranking_knowledge: *uncopied
assignments: *uncopied
new_tables: *uncopied
table_matrices: *uncopied
corpus_matrices: *uncopied
