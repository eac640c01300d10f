// Longer runs that test the CER paper's claims. Without CER_DATA it runs on the bundled, model-written sample.
local anli = import '../lib/anli.libsonnet';
local grids = import '../lib/grids.libsonnet';

function(profile='cpu')
  local full = profile == 'paper';
  local budget(batches, lr) = if full then {} else grids.short_run(batches, lr);
  local base_budget = if full then {} else grids.short_run(200, 5e-5) { 'data_loader.batch_size': 16 };
  local one_seed_on_cpu = if full then {} else { seeds: [1] };
  local small = grids.on(grids.minilm) { CER_CORPUS: 'cer' };
  local base = grids.on('google-bert/bert-base-uncased') { CER_CORPUS: 'cer' };
  local on_pairs = { test: { data: grids.reported('cer') } };
  local on_anli = { anli: { data: anli.dev } };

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
  local transfer(name, keys) = { name: name, config: '../anli.jsonnet', env: small, evaluations: on_anli } + keys;
  local transfers = [
    transfer('aNLI alone', { overrides: budget(400, 5e-5) { 'model.encoder': { type: 'mutual', layers: 2 } } }),
    transfer('aNLI after CER', { init: 'CER one-way', overrides: budget(400, 5e-5) }),
  ];

  {
    title: "The CER paper's claims",
    notes: ['all-MiniLM-L6-v2 unless named. Mul converts the top two layers, and has no consistent head here.']
           + if full then [] else [
             'One pass over 600 batches of 32 pairs (BERT-base: 200 of 16), then 400 of 16 stories. '
             + 'The three aNLI seeds share one pretraining run.',
           ],
    seeds: [1, 2, 3],
    systems: directions + transfers + [{
      name: 'CER one-way',
      config: '../bert_mul.jsonnet',
      env: small,
      overrides: grids.one_way + budget(600, 1e-4),
      seeds: if full then [1, 2, 3] else [1],
      evaluations: {},
    }],
    tables: [
      {
        title: 'Direction on mined pairs, in both orders',
        columns: [{ title: 'Accuracy', evaluation: 'test' }],
        rows: [{ system: system.name } for system in directions],
      },
      {
        title: 'aNLI dev',
        columns: [{ title: 'Accuracy', evaluation: 'anli' }],
        rows: [{ system: system.name } for system in transfers],
      },
    ],
    comparisons: [
      { title: 'Mutual attention helps direction', systems: ['mul', 'plain'], evaluation: 'test' },
      { title: 'The same at full size', systems: ['BERT-base mul', 'BERT-base plain'], evaluation: 'test' },
      { title: 'CER pretraining helps aNLI', systems: ['aNLI after CER', 'aNLI alone'], evaluation: 'anli' },
    ],
    figures: [{ type: 'asymmetry', title: 'The maps are more asymmetric', systems: ['mul', 'full'], evaluation: 'test' }],
  }
