// A pretrained pair encoder that asks, for each warrant, whether the claim follows.
// It starts from CER_INIT, an archive, with that archive's encoder; otherwise from the backbone.
// Without CER_DATA it trains on the bundled, model-written sample.
local arct = import 'lib/arct.libsonnet';
local environment = import 'lib/environment.libsonnet';

local from_backbone = environment.init_archive == null;

arct.config(
  {
    type: 'arct_transformer',
    pairs: [{ first: ['reason', 'warrant'], second: ['claim'] }],
    init_archive: environment.init_archive,
    backbone: if from_backbone then { model_name: environment.backbone('FacebookAI/roberta-large-mnli') },
    encoder: if from_backbone then { type: 'segment_top', trained_layers: 3, precision: environment.precision },
    nli_head: true,
  },
  {
    num_epochs: 2,
    optimizer: { type: 'fused_adamw', lr: 4e-5 },
    learning_rate_scheduler: { type: 'warmup_then_linear' },
    grad_norm: 1.0,
  },
  batch_size=16,
)
