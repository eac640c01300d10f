// The CER paper's Table 6, Figures 2 and 3, and section 6, with more models and controls.
// Without CER_DATA it runs on the bundled, model-written sample.
local grids = import '../lib/grids.libsonnet';

function(profile='cpu')
  local full = profile == 'paper';
  local bert = grids.on(if full then 'google-bert/bert-base-uncased' else grids.minilm);
  local roberta = grids.on(if full then 'FacebookAI/roberta-base' else 'distilbert/distilroberta-base');

  local scratch(name, title) = {
    name: name,
    title: title,
    config: name,
    env: {},
    overrides: if full then {} else grids.short_run(100, 3e-4) + { 'model.backbone.layers': 4 },
  };
  local pretrained(name, title, env, config=name, overrides={}, batches=100) = {
    name: name,
    title: title,
    config: config,
    env: env,
    overrides: (if full then { 'data_loader.batch_size': 64, 'trainer.optimizer.lr': 2e-5 }
                else grids.short_run(batches, 1e-4)) + overrides,
  };
  local models = [
    scratch('transformer_se', 'Transformer-SE'),
    scratch('transformer_infersent', 'Transformer+InferSent'),
    scratch('transformer_mul', 'Transformer-Mul'),
    scratch('transformer_full', 'Transformer-Full'),
    pretrained('bert', 'BERT', bert),
    pretrained('roberta', 'RoBERTa', roberta, batches=30),
    pretrained('bert_mul', 'BERT-Mul', bert, overrides={ 'model.consistent': false }),
    pretrained('bert_mul_consistent', 'BERT-Mul, consistent head', bert, config='bert_mul'),
    pretrained('sentence_probe', 'First sentence only', bert),
  ];
  local corpora = [{ name: 'cer', title: 'CER' }, { name: 'atomic', title: 'ATOMIC' }];

  // Accuracy and F1 under Origin, Test-Augmented and Augmented, in percent.
  local printed = {
    cer: {
      transformer_se: [73.2, 84.5, 46.9, 61.5, 71.2, 80.9],
      transformer_infersent: [80.7, 84.4, 69.6, 72.3, 72.1, 77.2],
      transformer_mul: [82.0, 86.2, 71.3, 78.1, 78.4, 86.7],
      bert: [87.2, 91.5, 62.1, 69.2, 82.7, 90.9],
      roberta: [88.3, 93.4, 61.8, 68.2, 84.9, 94.6],
      bert_mul: [87.8, 92.1, 73.7, 80.6, 85.2, 95.1],
    },
    atomic: {
      transformer_se: [80.7, 86.2, 60.7, 67.4, 70.1, 77.9],
      transformer_infersent: [79.1, 85.6, 69.8, 74.2, 77.7, 84.5],
      transformer_mul: [80.6, 85.2, 70.2, 77.8, 82.6, 86.1],
    },
  };
  local settings = [
    { title: 'Origin', trained: 'origin', scored: 'origin' },
    { title: 'Test-Augmented', trained: 'origin', scored: 'augmented' },
    { title: 'Augmented', trained: 'augmented', scored: 'augmented' },
  ];
  local named(corpus, model, trained) = '%s/%s/%s' % [corpus, model, trained];
  local first_rows = if full then {} else { validation_dataset_reader: { type: 'sentence_pairs', max_instances: 500 } };

  local table(corpus, title, metric, paper_column=null, shown=settings) = {
    local row(title, model, metric, paper) = {
      title: title,
      metric: metric,
      cells: [
        { system: named(corpus.name, model, shown[i].trained), evaluation: shown[i].scored }
        + if paper == null then {} else { paper: paper[2 * i + paper_column] / 100 }
        for i in std.range(0, std.length(shown) - 1)
      ],
    },
    title: 'Table 6, %s: %s' % [corpus.title, title],
    columns: [{ title: setting.title } for setting in shown],
    rows: [
      row(model.title, model.name, metric, if paper_column != null then std.get(printed[corpus.name], model.name))
      for model in models
    ] + if metric == 'accuracy' then [row('Majority', 'sentence_probe', 'majority_accuracy', null)] else [],
  };
  local augmented(names) = [named('cer', name, 'augmented') for name in names];

  {
    title: 'Directional relation prediction',
    notes: [
      'Two classes, without negatives. CER is scored on its test split and ATOMIC on its dev file.',
      "F1 is macro-F1. Several of the paper's F1 values are impossible at their accuracy, so they are no target.",
    ] + if full then [] else [
      'Reduced profile: all-MiniLM-L6-v2 stands in for BERT and distilroberta-base for RoBERTa, and the other '
      + 'Transformers have 4 layers. Each run sees 100 batches (RoBERTa 30) and is scored on 500 pairs. '
      + 'This shows that every cell works, and supports no verdict.',
    ],
    seeds: if full then [1, 2, 3] else [1],
    systems: [
      {
        name: named(corpus.name, model.name, trained),
        config: '../%s.jsonnet' % model.config,
        env: model.env { CER_CORPUS: corpus.name },
        control: model.name == 'sentence_probe',
        overrides: model.overrides + grids.two_classes(trained == 'augmented') + first_rows
                   + if corpus.name == 'atomic' then { validation_data_path: null } else {},
        evaluations: {
          [setting.scored]: {
            data: grids.reported(corpus.name),
            overrides: { 'model.evaluation_pairs.reverse': setting.scored == 'augmented' },
          }
          for setting in settings
          if setting.trained == trained
        },
      }
      for corpus in corpora
      for model in models
      for trained in ['origin', 'augmented']
    ],
    tables: std.flattenArrays([
      [
        table(corpus, 'accuracy', 'accuracy', 0),
        table(corpus, 'F1', 'macro_f1', 1),
        table(corpus, 'the reversed half alone', 'reversed_accuracy', shown=settings[1:]),
      ]
      for corpus in corpora
    ]),
    comparisons: [
      { systems: [named(corpus.name, model, trained) for model in rivals], evaluation: 'augmented' }
      for corpus in corpora
      for rivals in [['transformer_mul', 'transformer_se'], ['transformer_mul', 'transformer_full'], ['bert_mul', 'bert']]
      for trained in ['origin', 'augmented']
    ],
    figures: [
      {
        type: 'scores',
        title: 'Figure 2: score distributions',
        systems: augmented(['transformer_se', 'transformer_mul']),
        evaluation: 'augmented',
      },
      {
        type: 'attention',
        title: 'Figure 3: attention in both directions',
        caption: 'The mean over the heads of the top two layers.',
        systems: augmented(['transformer_mul', 'transformer_full']),
        evaluation: 'augmented',
        options: { sentences: ['She could not find her key.', 'She had to wait outside in the cold.'] },
      },
      {
        type: 'asymmetry',
        title: 'Section 6: how the two directions differ',
        caption: "On 100 test pairs. The paper's mean t-scores are 9.09 (Mul) and 2.01 (Full). In a mutual head, "
                 + 'the t-test sees only a difference in sentence length, so the correlation is the better guide.',
        systems: augmented(['transformer_mul', 'transformer_full']),
        evaluation: 'augmented',
      },
    ],
  }
