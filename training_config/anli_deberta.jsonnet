// Our best aNLI model: a base-size NLI classifier that asks whether the hypothesis follows from both observations.
// Without CER_DATA it trains on the bundled, model-written sample.
local anli = import 'lib/anli.libsonnet';
local environment = import 'lib/environment.libsonnet';

anli.config({
  type: 'anli_hugging_face',
  pairs: [{ first: ['obs1', 'obs2'], second: ['hypothesis'] }],
  model_name: environment.backbone('cross-encoder/nli-deberta-v3-base'),
})
