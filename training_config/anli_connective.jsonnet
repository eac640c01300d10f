// aNLI by a ready model's knowledge: a hypothesis is the effect of the first observation and the cause of the second.
// It tunes the head of CER_INIT, by default base. Without CER_DATA it trains on the bundled, model-written sample.
local anli = import 'lib/anli.libsonnet';
local environment = import 'lib/environment.libsonnet';

anli.config({
  type: 'anli_connective',
  pairs: [{ first: ['obs1'], second: ['hypothesis'] }, { first: ['hypothesis'], second: ['obs2'] }],
  init_archive: if environment.init_archive == null then 'base' else environment.init_archive,
  anchor: 0.003,
}) + {
  // The first epoch stores the backbones' evidence, and the others cost next to nothing.
  trainer+: { num_epochs: 5, optimizer+: { lr: 0.01 }, checkpointer+: { save_every_num_batches: 200 } },
}
