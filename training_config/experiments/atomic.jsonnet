// The ATOMIC column of the CER paper's Table 6: Transformer-Mul, its baselines and the one-sentence probe.
// Both profiles train on all the data. Without CER_DATA it runs on the bundled, model-written sample.
local grids = import '../lib/grids.libsonnet';

function(profile='cpu')
  local full = profile == 'paper';
  local mul = import '../atomic_mul.jsonnet';
  local backbone = mul.model.backbone + if full then {} else { layers: 4, width: 100 };
  local probe = {
    [key]: mul.model[key]
    for key in ['training_pairs', 'evaluation_pairs', 'seed']
  } + { type: 'sentence_probe', backbone: backbone };
  local encoder(settings) = { 'model.backbone': backbone, 'model.encoder': settings };
  // The learning rate rises as the width falls.
  local pace = if full then {} else { 'trainer.optimizer.lr': 3 * mul.trainer.optimizer.lr };
  local models = [
    { name: 'Transformer-Mul', overrides: encoder(mul.model.encoder), paper: 0.826 },
    { name: 'Transformer-SE', overrides: encoder({ type: 'segment' }), paper: 0.701 },
    { name: 'Transformer+InferSent', overrides: encoder({ type: 'infersent' }), paper: 0.777 },
    { name: 'Transformer-Full', overrides: encoder(mul.model.encoder { type: 'full' }), paper: null },
    { name: 'First sentence only', overrides: { model: probe }, paper: null },
  ];
  local vote = { name: 'Transformer-Mul, vote of three seeds', ensemble: [models[0].name] };
  {
    title: 'Direction on ATOMIC',
    notes: [
      "Two classes, trained and scored in both orders. ATOMIC's dev file is reported, and selects nothing.",
      'The better of two epochs on held-out training events.',
    ] + if full then [] else ["Reduced profile: 4 layers of width 100, in place of the paper's 12 of width 300."],
    seeds: [1, 2, 3],
    evaluations: { dev: { data: grids.reported('atomic') } },
    systems: [
      {
        name: model.name,
        config: '../atomic_mul.jsonnet',
        overrides: model.overrides + pace,
        control: 'model' in model.overrides,
      }
      for model in models
    ] + [vote],
    tables: [{
      title: 'Table 6, ATOMIC, Augmented',
      columns: [{ title: 'Accuracy', evaluation: 'dev' }],
      rows: [{ system: model.name, paper: [model.paper] } for model in models] + [{ system: vote.name }],
    }],
    comparisons: [{ systems: [models[0].name, model.name], evaluation: 'dev' } for model in models[1:]],
  }
