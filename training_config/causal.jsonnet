// A calibrated mutual-attention model on a mixture of corpora (docs/mixture.md). CER_PROFILE is small or base.
// Without CER_DATA it trains on the bundled, model-written sample.
local causal = import 'lib/causal.libsonnet';
local environment = import 'lib/environment.libsonnet';
local pairs = import 'lib/pairs.libsonnet';

local profile = causal.profiles[environment.profile];

pairs.config(
  {
    type: 'pair_classifier',
    backbone: { type: 'pretrained', model_name: environment.backbone(profile.backbone) },
    encoder: { type: 'mutual', layers: 1, mode: 'append', readout: 'mean', frozen_layers: profile.frozen_layers },
    consistent: true,
    similarity: 8,
    choice_weight: 2,
    calibrated: true,
    training_pairs: { reverse: true, negatives: 1, distractors: true },
  },
  lr=profile.lr,
  epochs=1,
) + {
  train_data_path: causal.training(profile.rows),
  validation_data_path: causal.calibration,
  trainer+: { checkpointer+: { save_every_num_batches: 200 } },
}
