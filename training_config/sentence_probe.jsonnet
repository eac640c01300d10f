// A control that reads only one sentence of each pair, to show how much direction the wording gives away.
// Without CER_DATA it trains on the bundled, model-written sample.
local environment = import 'lib/environment.libsonnet';
local pairs = import 'lib/pairs.libsonnet';

pairs.config(
  {
    type: 'sentence_probe',
    backbone: { model_name: environment.backbone('google-bert/bert-base-uncased') },
    reads: 'sentence1',
  },
  lr=5e-5,
)
