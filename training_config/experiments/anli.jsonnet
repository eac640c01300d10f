// The choice of our best aNLI model. Without CER_DATA it runs on the bundled, model-written sample.
local anli = import '../lib/anli.libsonnet';
local grids = import '../lib/grids.libsonnet';

function(profile='cpu')
  local full = profile == 'paper';
  local held_out = { 'held-out train': { data: anli.held_out } };
  local untrained(first, second) = {
    name: 'MiniLMv2 untrained, %s last' % second,
    config: '../anli_nli.jsonnet',
    overrides: { 'model.pairs': [{ first: first, second: [second] }] },
    train: false,
    evaluations: held_out,
  };
  local trained(name, config, reduced) =
    { name: name, config: '../%s.jsonnet' % config } + if full then { seeds: [1, 2, 3] } else { overrides: reduced };

  {
    title: 'aNLI from an NLI backbone',
    notes: ['The input and the model are chosen on held-out training stories.']
           + if full then [] else ['Reduced profile: MiniLMv2 sees 600 batches of 16 stories, and the top 4 layers of DeBERTa 120.'],
    evaluations: held_out { dev: { data: anli.dev } },
    systems: [
      untrained(['obs1', 'hypothesis'], 'obs2'),
      untrained(['obs1', 'obs2'], 'hypothesis'),
      trained('MiniLMv2', 'anli_nli', grids.short_run(600, 3e-5)),
      trained('DeBERTa', 'anli_deberta', grids.short_run(120, 4e-5) { 'model.frozen_layers': 8 }),
    ],
  }
