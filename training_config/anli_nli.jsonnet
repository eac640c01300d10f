// A small NLI cross-encoder that asks whether the hypothesis follows from both observations.
// Without CER_DATA it trains on the bundled, model-written sample.
local anli = import 'lib/anli.libsonnet';
local environment = import 'lib/environment.libsonnet';

anli.config({
  type: 'anli',
  pairs: [{ first: ['obs1', 'obs2'], second: ['hypothesis'] }],
  backbone: { model_name: environment.backbone('cross-encoder/nli-MiniLM2-L6-H768') },
  encoder: { type: 'segment' },
  nli_head: true,
})
