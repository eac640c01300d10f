// The connective model (docs/model-card.md). CER_INIT=base tunes that ready model on your pairs.
// Without CER_INIT it trains a new head, and CER_BACKBONE names the masked language model.
// Without CER_DATA it trains on the bundled, model-written sample.
local environment = import 'lib/environment.libsonnet';
local pairs = import 'lib/pairs.libsonnet';

local backbones =
  if environment.init_archive != null then { language_model: environment.backbone(null) }
  else {
    language_model: environment.backbone('FacebookAI/roberta-base'),
    nli_model: 'MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli',
    similarity_model: 'sentence-transformers/all-MiniLM-L6-v2',
  };

pairs.config(
  backbones {
    type: 'connective',
    anchor: 0.003,
    // With fixed negatives the backbones read each pair once, and later epochs cost next to nothing.
    training_pairs: { reverse: true, negatives: 1, distractors: true, fixed: true },
  },
  lr=0.01,
  batch_size=16,
  epochs=5,
) + { trainer+: { validation_metric: '-loss' } }
