// The ATOMIC column of the CER paper's Table 6 at the paper's size, with its baselines and the one-sentence probe.
// Without CER_DATA it runs on the bundled, model-written sample.
local grids = import '../lib/grids.libsonnet';

function(profile='cpu')
  local full = profile == 'paper';
  local mul = import '../atomic_mul.jsonnet';
  local probe = {
    [key]: mul.model[key]
    for key in ['backbone', 'training_pairs', 'evaluation_pairs', 'seed']
  } + { type: 'sentence_probe' } + if full then {} else { backbone+: { layers: 2 } };
  local models = [
    { name: 'Transformer-Mul', overrides: {}, paper: 0.826 },
    { name: 'Transformer-SE', overrides: { 'model.encoder': { type: 'segment' } }, paper: 0.701 },
    { name: 'Transformer+InferSent', overrides: { 'model.encoder': { type: 'infersent' } }, paper: 0.777 },
    { name: 'Transformer-Full', overrides: { 'model.encoder.type': 'full' }, paper: null },
    { name: 'First sentence only', overrides: { model: probe }, paper: null },
  ];
  {
    title: 'Direction on ATOMIC',
    notes: [
      "Two classes, trained and scored in both orders. ATOMIC's dev file is reported, and selects nothing.",
      'The better of two epochs on held-out training events.',
    ] + if full then [] else ['Reduced profile: the probe has two layers.'],
    seeds: [1, 2, 3],
    evaluations: { dev: { data: grids.reported('atomic') } },
    systems: [
      {
        name: model.name,
        config: '../atomic_mul.jsonnet',
        overrides: model.overrides,
        control: 'model' in model.overrides,
      }
      for model in models
    ],
    tables: [{
      title: 'Table 6, ATOMIC, Augmented',
      columns: [{ title: 'Accuracy', evaluation: 'dev' }],
      rows: [{ system: model.name, paper: [model.paper] } for model in models],
    }],
    comparisons: [{ systems: [models[0].name, model.name], evaluation: 'dev' } for model in models[1:]],
  }
