// Four cells of the CER paper's Table 7, on a backbone that learns aNLI from a few thousand stories.
// Without CER_DATA it runs on the bundled, model-written sample.
local anli = import '../lib/anli.libsonnet';
local environment = import '../lib/environment.libsonnet';
local grids = import '../lib/grids.libsonnet';
local pairs = import '../lib/pairs.libsonnet';

function(profile='cpu')
  local full = profile == 'paper';
  local env = grids.on('cross-encoder/nli-deberta-v3-%s' % if full then 'base' else 'xsmall') { CER_CORPUS: 'cer' };
  local trained = if full then {} else { frozen_layers: 6 };
  local mutual = { type: 'mutual', layers: 2, mode: 'convert' } + trained;
  local budget(batches) =
    if full then {} else grids.short_run(batches, 1e-4) { 'trainer.checkpointer.save_every_num_batches': 100 };

  // CoPES is small, and a short run over whole corpora would hardly meet it. So the reduced profile samples the others.
  local corpus(name) =
    local path = pairs.data_path(name, 'train');
    if full then path else { path: path, prepare: { rows: 3200 } };
  local stories = { path: environment.data_file('copes', 'train'), without_stories: [anli.dev] };
  local together = if pairs.on_sample then pairs.data_path('cer', 'train') else [corpus('cer'), corpus('atomic'), stories];

  local pretraining(name, overrides={}) = {
    name: name,
    config: '../bert_mul.jsonnet',
    overrides: grids.one_way + budget(300) + { 'model.encoder': mutual } + overrides,
    evaluations: {},
  } + if full then {} else { seeds: [1] };
  local tuned(name, overrides={}) = { name: name, config: '../anli.jsonnet', overrides: budget(300) + overrides };
  local cells = [
    tuned('Baseline', { 'model.encoder': { type: 'segment' } + trained }),
    tuned('Mul', { 'model.encoder': mutual }),
    tuned('Mul after CER') { init: 'CER' },
    tuned('Mul after multi-task') { init: 'multi-task' },
  ];
  {
    title: 'Transfer to abductive NLI, on DeBERTa-v3',
    notes: [
      "Accuracy on aNLI's dev file, which selects nothing. Pretraining uses one-way negatives.",
      "The baseline is a cross-encoder that starts from the backbone's NLI classifier. Mul converts the top two layers.",
      "Multi-task uses CER, ATOMIC and, in place of ROCStories, the stories of CoPES less those in aNLI's dev file.",
    ] + if full then [] else [
      'Reduced profile: the top 6 layers are trained, on 300 batches of 32 pairs and then 300 batches of 16 stories.',
      'The three seeds of a cell share one pretraining run.',
    ],
    seeds: [1, 2, 3],
    env: env,
    evaluations: { dev: { data: anli.dev } },
    systems: cells + [pretraining('CER'), pretraining('multi-task', { train_data_path: together })],
    comparisons: [
      { title: 'Mutual attention helps aNLI', systems: ['Mul', 'Baseline'], evaluation: 'dev' },
      { title: 'CER pretraining helps', systems: ['Mul after CER', 'Mul'], evaluation: 'dev' },
      { title: 'Multi-task pretraining helps', systems: ['Mul after multi-task', 'Mul'], evaluation: 'dev' },
      { title: 'CER is the better source', systems: ['Mul after CER', 'Mul after multi-task'], evaluation: 'dev' },
    ],
  }
