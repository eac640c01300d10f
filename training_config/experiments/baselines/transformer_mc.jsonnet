// An outside baseline for aNLI: allennlp-models' own multiple-choice model. Its archive needs the model hub.
local anli = import '../../lib/anli.libsonnet';
local environment = import '../../lib/environment.libsonnet';

local backbone = environment.backbone('google-bert/bert-base-uncased');

anli.config({ type: 'transformer_mc', transformer_model: backbone }) + {
  dataset_reader: { type: 'anli_transformer_mc', model_name: backbone },
  vocabulary: { type: 'from_instances' },
  datasets_for_vocab_creation: [],
  trainer+: { validation_metric: '+acc' },
}
