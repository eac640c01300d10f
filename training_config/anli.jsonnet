// Abductive NLI: a hypothesis scores score(obs1, hypothesis) + score(hypothesis, obs2).
// It starts from CER_INIT, an archive, with that archive's encoder and head; otherwise from the backbone.
// Without CER_DATA it trains on the bundled, model-written sample.
local anli = import 'lib/anli.libsonnet';
local environment = import 'lib/environment.libsonnet';

local from_backbone = environment.init_archive == null;

anli.config({
  type: 'anli',
  pairs: [{ first: ['obs1'], second: ['hypothesis'] }, { first: ['hypothesis'], second: ['obs2'] }],
  init_archive: environment.init_archive,
  backbone: if from_backbone then { model_name: environment.backbone('google-bert/bert-base-uncased') },
  encoder: if from_backbone then { type: 'segment' },
  keep_head: true,
  nli_head: true,
})
