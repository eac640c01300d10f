// Our best aNLI model, and the choice of its input. Without CER_DATA it runs on the bundled, model-written sample.
local anli = import '../lib/anli.libsonnet';
local grids = import '../lib/grids.libsonnet';

function(profile='cpu')
  local full = profile == 'paper';
  local held_out = { 'held-out train': { data: anli.held_out } };
  local system(name, keys) = { name: name, config: '../anli_nli.jsonnet' } + keys;

  {
    title: 'aNLI from an NLI backbone',
    notes: ['The input was chosen on held-out training stories.']
           + if full then [] else ['Reduced profile: one pass over 600 batches of 16 stories.'],
    evaluations: held_out { dev: { data: anli.dev } },
    systems: [
      system('untrained, obs2 last', {
        overrides: { 'model.pairs': [{ first: ['obs1', 'hypothesis'], second: ['obs2'] }] },
        train: false,
        evaluations: held_out,
      }),
      system('untrained', { train: false }),
      system('trained', if full then { seeds: [1, 2, 3] } else { overrides: grids.short_run(600, 3e-5) }),
    ],
    comparisons: [{ systems: ['trained', 'untrained'], evaluation: 'dev' }],
  }
