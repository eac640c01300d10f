// aNLI by the ready model's knowledge, before and after tuning its head. Set CER_CACHE, so that all the runs share
// the backbones' evidence. Without CER_DATA it runs on the bundled, model-written sample.
local anli = import '../lib/anli.libsonnet';

function(profile='cpu')
  local full = profile == 'paper';
  local rows = 4000;
  local system(name) = {
    name: name,
    config: '../anli_connective.jsonnet',
    overrides: if full then {} else { 'dataset_reader.max_instances': rows },
  };
  {
    title: 'aNLI by a ready model',
    notes: ['The epoch is chosen on held-out training stories.']
           + if full then [] else ['Reduced profile: the head is tuned on the first %d training rows.' % rows],
    seeds: [1, 2, 3],
    evaluations: { 'held-out train': { data: anli.held_out }, dev: { data: anli.dev } },
    systems: [system('zero-shot') { train: false, seeds: [1] }, system('tuned')],
    comparisons: [{ systems: ['tuned', 'zero-shot'], evaluation: 'dev' }],
  }
