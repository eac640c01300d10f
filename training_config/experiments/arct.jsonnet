// ITNLP-ARC's Tables 2 to 4, the transformer chooser, and the controls for both.
// Without CER_DATA it runs on the bundled, model-written sample.
local arct = import '../lib/arct.libsonnet';
local environment = import '../lib/environment.libsonnet';

function(profile='cpu')
  local full = profile == 'paper';
  local on(splits) = { [split]: { data: arct.data_path(split) } for split in splits };
  local column(title, evaluation) = { title: title, evaluation: evaluation };

  // The paper's train, dev and test accuracy, by loss, attention and pooling.
  local printed = {
    log: {
      seq: { last: [0.7450, 0.6875, 0.5315], max: [0.7519, 0.6718, 0.5382], mean: [0.8154, 0.6906, 0.5427] },
      matrix: { last: [0.7737, 0.6878, 0.5257], max: [0.7842, 0.6827, 0.5372], mean: [0.7860, 0.6932, 0.5375] },
    },
    ranking: {
      seq: { last: [0.7926, 0.6841, 0.5292], max: [0.7838, 0.6812, 0.5395], mean: [0.8360, 0.6927, 0.5495] },
      matrix: { last: [0.7871, 0.6750, 0.5270], max: [0.7929, 0.6812, 0.5225], mean: [0.8105, 0.6906, 0.5427] },
    },
  };
  local variants = [
    { loss: loss, attention: attention, pooling: pooling, name: 'lstm_%s_%s_%s' % [pooling, attention, loss] }
    for loss in ['log', 'ranking']
    for attention in ['seq', 'matrix']
    for pooling in ['last', 'max', 'mean']
  ];
  local paper_splits = on(['train', 'dev', 'test', 'adversarial_dev']);
  local paper_columns = [column('Train', 'train'), column('Dev', 'dev'), column('Test', 'test')];
  local paper_table(number, loss) = {
    title: 'Table %d: the LSTM with %s loss' % [number, loss],
    columns: paper_columns,
    rows: [
      {
        title: '%(pooling)s pooling, %(attention)s attention' % variant,
        system: variant.name,
        paper: printed[loss][variant.attention][variant.pooling],
      }
      for variant in variants
      if variant.loss == loss
    ],
  };

  local lstm(name, overrides) = {
    name: name,
    config: '../arct_lstm.jsonnet',
    overrides: (if full then {} else { 'trainer.patience': 5 }) + overrides,
  };
  local transformer(name, overrides={}) = { name: name, config: '../arct_transformer.jsonnet', overrides: overrides };
  local one_seed_on_cpu = if full then {} else { seeds: [1] };
  local default_lstm = 'lstm_mean_seq_ranking';

  local controls = [
    { name: 'warrants_only', title: 'warrants only', withhold: ['reason', 'claim'] },
    { name: 'claim_warrants', title: 'claim and warrants', withhold: ['reason'] },
    { name: 'reason_warrants', title: 'reason and warrants', withhold: ['claim'] },
  ];
  local transformer_controls = if full then controls else controls[:1];
  local negated = { train_data_path: arct.data_path('adversarial_train') };
  local control_columns = [column('Dev', 'dev'), column('Test', 'test'), column('Adversarial dev', 'adversarial_dev')];
  local control_rows(prefix, whole, controls) =
    [{ title: 'whole argument', system: whole }]
    + [{ title: control.title, system: prefix + control.name } for control in controls]
    + [{ title: 'trained on the negated set', system: prefix + 'negated' }];

  {
    title: 'Choosing the warrant (ARCT)',
    notes: [
      'Word vectors: %s.' % if environment.vectors_file == null then 'random'
      else std.reverse(std.split(environment.vectors_file, '/'))[0],
      'Each run keeps its best epoch on dev, so dev figures are optimistic. Half of adversarial dev is dev.',
    ] + (if full then [] else ['The LSTMs stop after 5 epochs without a gain on dev; the paper runs all 40.'])
    + (if environment.data_file('arct', 'train') == null then ['Run on the bundled, model-written sample.'] else []),
    seeds: std.range(1, if full then 10 else 3),
    evaluations: on(['dev', 'test', 'adversarial_dev']),

    systems: [
      transformer('transformer'),
      transformer('transformer_untrained') + { train: false, seeds: [1] },
      // The set is twice as large. With one epoch, adversarial dev selects nothing.
      transformer('transformer_negated', negated { 'trainer.num_epochs': 1 }) + one_seed_on_cpu,
      { name: 'not_rule', config: '../arct_not_rule.jsonnet', seeds: [1] },
    ] + [
      lstm(variant.name, { ['model.' + key]: variant[key] for key in ['pooling', 'attention', 'loss'] })
      + { evaluations: paper_splits }
      for variant in variants
    ] + [
      { name: 'lstm_ensemble', ensemble: [variant.name for variant in variants], evaluations: paper_splits },
      lstm('lstm_other_dropout', { 'model.dropout': 0.6 }) + { evaluations: on(['dev']) },
      lstm('lstm_negated', negated) + { control: true },
    ] + [
      lstm('lstm_' + control.name, { 'model.withhold': control.withhold }) + { control: true }
      for control in controls
    ] + [
      transformer('transformer_' + control.name, { 'model.withhold': control.withhold }) + one_seed_on_cpu + { control: true }
      for control in transformer_controls
    ],

    tables: [
      paper_table(2, 'log'),
      paper_table(3, 'ranking'),
      {
        title: 'Table 4: the vote of all LSTMs',
        columns: paper_columns,
        rows: [{ title: 'ensemble', system: 'lstm_ensemble', paper: [0.8319, 0.7246, 0.5521] }],
      },
      {
        title: 'The transformer and its controls',
        columns: control_columns,
        rows: control_rows('transformer_', 'transformer', transformer_controls)
              + [{ title: 'not trained on ARCT', system: 'transformer_untrained' }],
      },
      {
        title: 'Controls for the LSTM (mean pooling, seq attention, ranking loss)',
        columns: control_columns,
        rows: control_rows('lstm_', default_lstm, controls) + [{ title: 'the "not" rule', system: 'not_rule' }],
      },
      {
        title: "The two readings of the paper's dropout of 0.6",
        columns: [column('Dev', 'dev')],
        rows: [{ title: 'keep 0.6', system: default_lstm }, { title: 'drop 0.6', system: 'lstm_other_dropout' }],
      },
    ],
    comparisons: [
      { systems: ['transformer', 'lstm_ensemble'], evaluation: 'test' },
      { systems: ['transformer', 'transformer_warrants_only'], evaluation: 'test' },
      { systems: ['transformer', 'transformer_untrained'], evaluation: 'test' },
      { systems: ['transformer_negated', 'transformer'], evaluation: 'adversarial_dev' },
      { systems: [default_lstm, 'lstm_warrants_only'], evaluation: 'test' },
      { title: 'Mean pooling is the best', systems: [default_lstm, 'lstm_max_seq_ranking'], evaluation: 'test' },
      { title: 'Mean pooling is the best', systems: [default_lstm, 'lstm_last_seq_ranking'], evaluation: 'test' },
      { title: 'The vote beats its best member', systems: ['lstm_ensemble', default_lstm], evaluation: 'test' },
    ],
  }
