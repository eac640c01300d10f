// What helps the mixture model, in short runs. It selects, so it never reads COPA's even ids
// or e-CARE's dev file. Needs CER_DATA.
local causal = import '../lib/causal.libsonnet';
local environment = import '../lib/environment.libsonnet';
local grids = import '../lib/grids.libsonnet';

function(profile='cpu')
  local rows = { anli: 3000, atomic: 3000, cer: 1500, ecare: 2500 };
  local as_written = causal.training(rows, function(corpus) { recast: false, balance: false });
  local short = { train_data_path: causal.training(rows), validation_data_path: null, 'trainer.optimizer.lr': 1e-4 };
  local appended = { type: 'mutual', layers: 1, mode: 'append', readout: 'mean', frozen_layers: 1 };
  local converted = { type: 'mutual', layers: 2, mode: 'convert', readout: 'start', frozen_layers: 1 };
  local system(name, title, model={}, changes={}, backbone=grids.minilm) = {
    name: name,
    description: title,
    config: '../causal.jsonnet',
    env: { CER_PROFILE: 'small' },
    overrides: short {
      'trainer.checkpointer.save_every_num_batches': 1000,
      model: {
        type: 'pair_classifier',
        backbone: { type: 'pretrained', model_name: environment.backbone(backbone) },
        encoder: appended,
        consistent: true,
        similarity: 8,
        calibrated: false,
        training_pairs: { reverse: true, negatives: 1, distractors: true },
        evaluation_pairs: { reverse: true, negatives: 1 },
        seed: 0,
      } + model,
    } + changes,
  };
  local probe(name, title, data) = {
    name: name,
    description: title,
    config: '../sentence_probe.jsonnet',
    control: true,
    env: grids.on(grids.minilm),
    overrides: short { train_data_path: data, 'model.training_pairs.negatives': 0, 'trainer.num_epochs': 1 },
  };
  local random_negatives = { training_pairs: { reverse: true, negatives: 1 } };
  local on(data) = { train_data_path: data };
  local systems = [
    system('plain', 'bert_mul on the mixture as written', random_negatives { encoder: converted, similarity: 0 }, on(as_written)),
    system('recipe', 'The starting recipe'),
    system('as_written', 'Without recasting and balancing', {}, on(as_written)),
    system('no_similarity', 'Without the similarity term', { similarity: 0 }),
    system('no_distractors', 'Without wrong alternatives', random_negatives),
    system('neighbours', 'With neighbours from the same document', {},
           on(causal.training(rows, function(corpus) { neighbours: corpus == 'cer' }))),
    system('choice_loss', 'With the choice loss', { choice_weight: 2 }),
    system('deeper', 'With the choice loss, on all-MiniLM-L12-v2', { choice_weight: 2 }, backbone='sentence-transformers/all-MiniLM-L12-v2'),
    system('frozen', 'With the choice loss, and the backbone frozen',
           { choice_weight: 2, encoder: appended { frozen_layers: 6 } }, { 'trainer.optimizer.lr': 3e-4 }),
    probe('probe', 'One sentence only', short.train_data_path),
    probe('probe_as_written', 'One sentence only, as written', as_written),
    system('converted', 'Top two layers converted, start token', { encoder: converted }),
    system('no_anli', 'Without aNLI', {}, on(causal.training({ atomic: 4300, cer: 2100, ecare: 3600 }))),
  ];
  {
    title: 'The recipe of the mixture model',
    notes: ['Each run sees 10,000 pairs once. A row names how it differs from the starting recipe.'],
    seeds: if profile == 'paper' then [1, 2, 3] else [1],
    evaluations: { copa: causal.part('copa', 'dev', 'odd'), ecare: causal.part('ecare', 'train', 'dev') },
    systems: systems,
    tables: [{
      title: "COPA's odd ids, and a held-out 5% of e-CARE's training file",
      columns: [
        { title: 'COPA direction', evaluation: 'copa', metric: 'direction_accuracy' },
        { title: 'COPA choice', evaluation: 'copa', metric: 'choice_accuracy' },
        { title: 'e-CARE direction', evaluation: 'ecare', metric: 'direction_accuracy' },
        { title: 'e-CARE choice', evaluation: 'ecare', metric: 'choice_accuracy' },
      ],
      rows: [
        // A probe cannot choose: it reads the premise alone in half of the questions.
        { system: row.name, title: row.description } + if std.startsWith(row.name, 'probe') then { cells: [{}, null, {}, null] } else {}
        for row in systems
      ],
    }],
    comparisons: [
      { systems: ['recipe', other], evaluation: 'copa', metric: metric }
      for other in ['plain', 'as_written', 'no_similarity']
      for metric in ['direction_accuracy', 'choice_accuracy']
    ],
  }
