// ITNLP-ARC: two LSTMs, attention over the reason, and a bilinear score for each warrant.
// Without CER_DATA it trains on the bundled, model-written sample.
local arct = import 'lib/arct.libsonnet';
local environment = import 'lib/environment.libsonnet';

arct.config(
  {
    type: 'arct_lstm',
    vectors_file: environment.vectors_file,
    pooling: 'mean',  // last, max or mean
    attention: 'seq',  // seq or matrix
    loss: 'ranking',  // log or ranking
    width: 200,
    dropout: 0.4,
    max_tokens: 30,
  },
  { num_epochs: 40, patience: null, optimizer: { type: 'fused_adamw', lr: 1e-3 } },
  batch_size=32,
) + { vocabulary: { type: 'from_instances' }, datasets_for_vocab_creation: ['train'] }
