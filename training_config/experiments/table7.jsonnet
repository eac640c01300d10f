// The CER paper's Table 7: aNLI after each kind of pretraining, and an outside baseline.
// Without CER_DATA it runs on the bundled, model-written sample.
local anli = import '../lib/anli.libsonnet';
local grids = import '../lib/grids.libsonnet';

function(profile='cpu')
  local full = profile == 'paper';
  local families = [
    { name: 'bert', title: 'BERT', env: grids.on(if full then 'google-bert/bert-base-uncased' else grids.minilm), batches: 60 },
    { name: 'roberta', title: 'RoBERTa', env: grids.on(if full then 'FacebookAI/roberta-base' else 'distilbert/distilroberta-base'), batches: 15 },
  ];
  local encoders = [
    { suffix: '', title: '', settings: { type: 'segment' } },
    { suffix: '_infersent', title: '-InferSent', settings: { type: 'infersent' } },
    { suffix: '_mul', title: '-Mul', settings: { type: 'mutual', layers: if full then 8 else 1, mode: 'append' } },
  ];
  local models = [
    family { name: family.name + encoder.suffix, title: family.title + encoder.title, encoder: encoder.settings }
    for family in families
    for encoder in encoders
  ];
  local sources = [
    { name: 'none', title: 'No pretraining' },
    { name: 'roc', title: 'ROC' },
    { name: 'cer', title: 'CER' },
    { name: 'atomic', title: 'ATOMIC' },
    { name: 'multitask', title: 'Multi-task' },
  ];
  local printed = {
    bert: [63.62, 62.92, 68.50, 60.31, 62.21],
    bert_infersent: [60.40, 60.24, 68.77, 62.02, 62.59],
    bert_mul: [63.62, 65.79, 69.57, 64.17, 65.42],
    roberta: [73.85, 70.05, 72.18, 71.69, 76.93],
    roberta_infersent: [72.13, 75.98, 70.98, 70.51, 76.20],
    roberta_mul: [72.85, 73.72, 76.70, 74.57, 77.15],
  };

  local pretraining(model, source) = {
    name: 'pretrained/%s/%s' % [model.name, source],
    config: if source == 'multitask' then '../multitask.jsonnet' else '../bert_mul.jsonnet',
    env: model.env + if source == 'multitask' then {} else { CER_CORPUS: source },
    overrides: grids.one_way + { 'model.encoder': model.encoder }
               + if full then { 'data_loader.batch_size': 64, 'trainer.optimizer.lr': 2e-5 }
               else grids.short_run(model.batches, 1e-4),
    evaluations: {},
  };
  local tuning(model, reader={ type: 'anli' }) =
    if full then {}
    else grids.short_run(model.batches, 1e-4) + { validation_dataset_reader: reader { max_instances: 300 } };
  local transfer(model, source) = {
    name: '%s/%s' % [model.name, source],
    config: '../anli.jsonnet',
    env: model.env,
    init: if source != 'none' then pretraining(model, source).name,
    overrides: tuning(model) + if source == 'none' then { 'model.encoder': model.encoder } else {},
  };

  {
    title: 'Transfer to abductive NLI',
    notes: [
      "Accuracy on aNLI's dev file, which selects nothing. Pretraining uses one-way negatives.",
      'Mul appends new layers to the backbone, so it is larger than the other two.',
      if std.native('cer_has_roc')() then 'Multi-task uses CER, ATOMIC and ROC.'
      else 'Multi-task uses CER and ATOMIC alone, because CER_ROC is none.',
    ] + if full then [] else [
      'Reduced profile: all-MiniLM-L6-v2 stands in for BERT and distilroberta-base for RoBERTa, and Mul appends '
      + '1 layer, not 8. Each stage sees 60 batches (RoBERTa 15), and a run is scored on 300 stories. '
      + 'This shows that every cell works, and supports no verdict.',
    ],
    seeds: if full then [1, 2, 3] else [1],
    evaluations: { dev: { data: anli.dev } },
    systems: [pretraining(model, source.name) for model in models for source in sources[1:]]
             + [transfer(model, source.name) for model in models for source in sources]
             + [
               {
                 name: 'transformer_mc/' + family.name,
                 config: 'baselines/transformer_mc.jsonnet',
                 env: family.env,
                 overrides: tuning(family, { type: 'anli_transformer_mc', model_name: family.env.CER_BACKBONE }),
               }
               for family in families
             ],
    tables: [{
      title: 'Table 7: accuracy on aNLI',
      columns: [{ title: source.title, evaluation: 'dev' } for source in sources],
      rows: [
        {
          title: model.title,
          cells: [{ system: transfer(model, source.name).name } for source in sources],
          paper: [percent / 100 for percent in printed[model.name]],
        }
        for model in models
      ] + [
        {
          title: "allennlp-models' transformer_mc, " + family.title,
          cells: [{ system: 'transformer_mc/' + family.name }, null, null, null, null],
        }
        for family in families
      ],
    }],
    comparisons: [{ systems: [model.name + '/cer', model.name + '/none'], evaluation: 'dev' } for model in models],
  }
