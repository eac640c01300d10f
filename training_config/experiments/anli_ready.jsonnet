// aNLI by the ready model's knowledge: as it is, with its head tuned, and with its NLI backbone tuned.
// Set CER_CACHE, so that the runs share the backbones' evidence. Without CER_DATA it runs on the bundled,
// model-written sample.
local anli = import '../lib/anli.libsonnet';
local grids = import '../lib/grids.libsonnet';

function(profile='cpu')
  local full = profile == 'paper';
  local rows = 800;
  local batches = 400;
  local connective(name) = {
    name: name,
    config: '../anli_connective.jsonnet',
    overrides: if full then {} else { 'dataset_reader.max_instances': rows, validation_data_path: null },
  };
  {
    title: 'aNLI by a ready model',
    notes: ["Accuracy on aNLI's dev file, which selects nothing."] + if full then [] else [
      'Reduced profile: the head is tuned on %d training rows, and the top 6 layers of the backbone on %d.'
      % [rows, 16 * batches],
    ],
    seeds: [1, 2, 3],
    evaluations: { dev: { data: anli.dev } },
    systems: [
      connective('zero-shot') { train: false, seeds: [1] },
      connective('head tuned'),
      {
        name: 'NLI backbone tuned',
        config: '../anli_deberta.jsonnet',
        env: grids.on('MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli'),
      } + if full then {} else { seeds: [1], overrides: grids.short_run(batches, 4e-5) { 'model.frozen_layers': 6 } },
    ],
    comparisons: [
      { systems: [name, 'zero-shot'], evaluation: 'dev' }
      for name in ['head tuned', 'NLI backbone tuned']
    ],
  }
