// Longer runs that test the CER paper's claims about direction. Without CER_DATA it runs on the bundled, model-written sample.
local grids = import '../lib/grids.libsonnet';

function(profile='cpu')
  local full = profile == 'paper';
  local budget(batches, lr) = if full then {} else grids.short_run(batches, lr);
  local base_budget = if full then {} else grids.short_run(200, 5e-5) { 'data_loader.batch_size': 16 };
  local one_seed_on_cpu = if full then {} else { seeds: [1] };
  local small = grids.on(grids.minilm) { CER_CORPUS: 'cer' };
  local base = grids.on('google-bert/bert-base-uncased') { CER_CORPUS: 'cer' };
  local on_pairs = { test: { data: grids.reported('cer') } };

  local direction(name, config, env, budget, overrides={ 'model.consistent': false }) = {
    name: name,
    config: '../%s.jsonnet' % config,
    env: env,
    overrides: grids.two_classes(true) + budget + overrides,
    evaluations: on_pairs,
  };
  local directions = [
    direction('plain', 'bert', small, budget(600, 1e-4)),
    direction('mul', 'bert_mul', small, budget(600, 1e-4)),
    direction('full', 'bert_mul', small, budget(600, 1e-4), { 'model.consistent': false, 'model.encoder.type': 'full' })
    + one_seed_on_cpu,
    direction('BERT-base plain', 'bert', base, base_budget) + one_seed_on_cpu,
    direction('BERT-base mul', 'bert_mul', base, base_budget) + one_seed_on_cpu,
  ];

  {
    title: "The CER paper's claims",
    notes: ['all-MiniLM-L6-v2 unless named. Mul converts the top two layers, and has no consistent head here.']
           + if full then [] else ['One pass over 600 batches of 32 pairs (BERT-base: 200 of 16).'],
    seeds: [1, 2, 3],
    systems: directions,
    tables: [
      {
        title: 'Direction on mined pairs, in both orders',
        columns: [{ title: 'Accuracy', evaluation: 'test' }],
        rows: [{ system: system.name } for system in directions],
      },
    ],
    comparisons: [
      { title: 'Mutual attention helps direction', systems: ['mul', 'plain'], evaluation: 'test' },
      { title: 'The same at full size', systems: ['BERT-base mul', 'BERT-base plain'], evaluation: 'test' },
    ],
    figures: [{ type: 'asymmetry', title: 'The maps are more asymmetric', systems: ['mul', 'full'], evaluation: 'test' }],
  }
