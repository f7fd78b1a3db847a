corpus:
  type: lotus_od.datasets.DemoCorpusDataset
  metadata:
    kedro-viz: {layer: raw}
