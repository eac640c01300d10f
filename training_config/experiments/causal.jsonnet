// Scores the archives that `make model` wrote for both profiles, each beside a probe that reads one sentence.
// Needs CER_DATA.
local causal = import '../lib/causal.libsonnet';
local data = (import '../lib/environment.libsonnet').data_file;
local grids = import '../lib/grids.libsonnet';

function(profile='cpu')
  local share = if profile == 'paper' then 1 else 0.5;
  local probe(name) = {
    local settings = causal.profiles[name],
    name: name + '_probe',
    config: '../sentence_probe.jsonnet',
    env: grids.on(settings.backbone),
    overrides: {
      train_data_path: causal.training(std.mapWithKey(function(_, rows) std.floor(rows * share), settings.rows)),
      validation_data_path: null,
      'model.training_pairs.negatives': 0,
      'model.frozen_layers': settings.frozen_layers,
      'trainer.num_epochs': 1,
      'trainer.optimizer.lr': settings.lr,
    },
  };
  local archive(name) = { name: name, archive: '../../runs/causal-%s/model.tar.gz' % name };
  local names = ['small', 'base'];
  local sets = [
    { name: 'copa_even', title: 'COPA dev, even ids', evaluation: causal.part('copa', 'dev', 'even') },
    { name: 'copa_odd', title: 'COPA dev, odd ids (selected on)', evaluation: causal.part('copa', 'dev', 'odd') },
    { name: 'ecare', title: 'e-CARE dev', evaluation: { data: data('ecare', 'dev') } },
    { name: 'mined', title: 'Mined pairs, test', evaluation: { data: data('cer', 'test') } },
  ];
  {
    title: 'The mixture model',
    notes: if profile == 'paper' then [] else ["A probe has its profile's backbone, and sees half of its rows."],
    evaluations: { [set.name]: set.evaluation for set in sets },
    systems: std.map(archive, names) + std.map(probe, names),
    tables: [
      {
        title: name,
        columns: [
          { title: 'Direction', system: name, metric: 'direction_accuracy' },
          { title: 'One sentence only', system: name + '_probe', metric: 'direction_accuracy' },
          { title: 'Choice', system: name, metric: 'choice_accuracy' },
          { title: 'Three-way', system: name },
          { title: 'Calibration error', system: name, metric: 'calibration_error' },
          { title: 'Contradictions', system: name, metric: 'contradiction_rate' },
        ],
        rows: [{ title: set.title, evaluation: set.name } for set in sets],
      }
      for name in names
    ],
    comparisons: [
      { systems: [name, name + '_probe'], evaluation: 'copa_even', metric: 'direction_accuracy' }
      for name in names
    ],
  }
