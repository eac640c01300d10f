// bert_mul on each corpus, scored on that corpus and on COPA, beside a cross-encoder. Needs CER_DATA.
local data = (import '../lib/environment.libsonnet').data_file;

function(profile='cpu')
  local full = profile == 'paper';
  local system(name, config, corpus, held_out, cpu_steps=null) = {
    name: name,
    config: '../%s.jsonnet' % config,
    env: { CER_CORPUS: corpus },
    // No validation, so the reported files select nothing.
    overrides: { validation_data_path: null }
               + (if full then {} else { 'trainer.num_epochs': 1, 'trainer.optimizer.lr': 1e-4 })
               + (if full || cpu_steps == null then {} else { 'data_loader.batches_per_epoch': cpu_steps }),
    evaluations: { own: { data: data(corpus, held_out) }, copa: { data: data('copa', 'dev') } },
  };
  local systems = [
    system('ecare', 'bert_mul', 'ecare', 'dev'),
    system('ecare_cross_encoder', 'bert', 'ecare', 'dev'),
    system('atomic', 'bert_mul', 'atomic', 'dev', cpu_steps=600),
    system('mined', 'bert_mul', 'cer', 'test', cpu_steps=600),
  ];
  {
    title: 'Direction within a corpus, and on COPA',
    notes: if full then [] else ['all-MiniLM-L6-v2 at a learning rate of 1e-4: one epoch of e-CARE, or 600 random batches of 32 rows.'],
    seeds: if full then [1, 2, 3] else [1],
    env: if full then {} else { CER_BACKBONE: 'sentence-transformers/all-MiniLM-L6-v2' },
    systems: systems,
    tables: [{
      title: 'Accuracy',
      columns: [
        { title: 'Three-way', evaluation: 'own' },
        { title: 'Direction', evaluation: 'own', metric: 'direction_accuracy' },
        { title: 'Contradictions', evaluation: 'own', metric: 'contradiction_rate' },
        { title: 'COPA three-way', evaluation: 'copa' },
        { title: 'COPA direction', evaluation: 'copa', metric: 'direction_accuracy' },
      ],
      rows: [{ system: row.name } for row in systems],
    }],
    comparisons: [
      { systems: ['ecare', 'ecare_cross_encoder'], evaluation: 'own', metric: metric }
      for metric in ['accuracy', 'direction_accuracy']
    ],
  }
