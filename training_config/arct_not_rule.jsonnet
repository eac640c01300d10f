// A control that reads no argument: pick the warrant that holds "not" or "n't".
// Without CER_DATA it trains on the bundled, model-written sample.
local arct = import 'lib/arct.libsonnet';

arct.config(
  { type: 'arct_cue', words: ['not', "n't"] },
  { num_epochs: 1, optimizer: { type: 'fused_adamw', lr: 0.05 } },
  batch_size=32,
)
