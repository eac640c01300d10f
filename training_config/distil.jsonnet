// A mutual-attention student that learns from a teacher's answers (docs/distillation.md). Rows need no label.
// CER_TEACHER is a ready model, an exported folder or an archive, and CER_BACKBONE a sentence-embedding model.
// Without CER_DATA it trains on the bundled, model-written sample.
local environment = import 'lib/environment.libsonnet';
local pairs = import 'lib/pairs.libsonnet';

local config = pairs.config(
  {
    type: 'student',
    teacher: environment.teacher,
    backbone: {
      type: 'pretrained',
      model_name: environment.backbone('sentence-transformers/all-MiniLM-L6-v2'),
      dropout: 0,
      without_closing_stop: true,
    },
    // A pair then costs one token's work on each side.
    encoder: { type: 'mutual', layers: 1, mode: 'append', readout: 'start', frozen_layers: 1 },
    consistent: true,
    similarity: 10,
    calibrated: true,
  },
  lr=1.5e-4,
  batch_size=48,
  epochs=1,
);

config {
  trainer+: {
    validation_metric: '-loss',
    checkpointer+: { save_every_num_batches: 200 },
  },
}
