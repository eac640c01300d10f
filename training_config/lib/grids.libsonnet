// What the grids of the CER paper share.
local environment = import 'environment.libsonnet';
local pairs = import 'pairs.libsonnet';

{
  minilm: 'sentence-transformers/all-MiniLM-L6-v2',
  // CER_BACKBONE replaces every pretrained model of a grid.
  on(backbone):: { CER_BACKBONE: environment.backbone(backbone) },

  // ATOMIC's test file is not needed: its dev file is reported, and selects nothing.
  reported(corpus):: pairs.data_path(corpus, if corpus == 'cer' then 'test' else 'dev'),

  // One pass over this many random batches, without validation.
  short_run(batches, lr):: {
    validation_data_path: null,
    'data_loader.batches_per_epoch': batches,
    'trainer.num_epochs': 1,
    'trainer.optimizer.lr': lr,
  },

  two_classes(reverse):: {
    'model.training_pairs': { reverse: reverse, negatives: 0 },
    'model.evaluation_pairs': { reverse: reverse, negatives: 0 },
  },
  one_way: {
    'model.one_way': true,
    'model.consistent': false,
    'model.training_pairs.reverse': false,
    'model.evaluation_pairs.reverse': false,
  },
}
