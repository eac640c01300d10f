// Wraps the pair archive in CER_INIT, untrained, so that it answers aNLI, COPA and e-CARE questions.
// Without CER_INIT, CER_BACKBONE must be an NLI model, whose classifier then answers.
local config = import 'anli.jsonnet';

{ [key]: config[key] for key in std.objectFields(config) if key != 'distributed' } + {
  train_data_path: (import 'lib/environment.libsonnet').sample_file('anli/dev.jsonl'),  // Never learnt from.
  validation_data_path: null,
  trainer: { type: 'no_op' },
}
