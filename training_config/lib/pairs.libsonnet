// What the pair configs share.
local environment = import 'environment.libsonnet';

local on_sample = environment.data_file(environment.corpus, 'train') == null;
local without_anli = { without_stories: std.native('cer_anli_evaluation_files')() };

{
  on_sample:: on_sample,
  data_path(corpus, split)::
    if on_sample then environment.sample_file('pairs/%s.jsonl' % split)
    else if corpus == 'roc' then { path: environment.data_file(corpus, split), part: split } + without_anli
    else environment.data_file(corpus, split),

  // A batch of 32 rows gives 96 pairs: each row, its reverse and a negative.
  config(model, lr, batch_size=32, epochs=3):: {
    dataset_reader: { type: 'sentence_pairs' },
    train_data_path: $.data_path(environment.corpus, 'train'),
    validation_data_path: $.data_path(environment.corpus, 'dev'),
    vocabulary: { type: 'empty' },
    model: {
      training_pairs: { reverse: true, negatives: 1 },
      evaluation_pairs: { reverse: true, negatives: 1 },
      seed: 0,
      [if environment.init_archive != null && model.type != 'entailment_baseline' then 'init_archive']: environment.init_archive,
    } + model,
    data_loader: { batch_size: if on_sample then 16 else batch_size, shuffle: true },
    validation_data_loader: { batch_size: 64 },
    trainer: environment.trainer {
      num_epochs: epochs,
      optimizer: { type: 'fused_adamw', lr: lr },
      learning_rate_scheduler: { type: 'warmup_then_linear' },
      grad_norm: 1.0,
    },
  } + environment.devices,

  // For models that build their own vocabulary. Words seen once train the unknown token.
  word_vocabulary:: {
    vocabulary: { min_count: { tokens: 2 }, max_vocab_size: 100000 },
    datasets_for_vocab_creation: ['train'],
  },

  pretrained(default_backbone, encoder, consistent=false):: self.config(
    {
      type: 'pair_classifier',
      backbone: { type: 'pretrained', model_name: environment.backbone(default_backbone) },
      encoder: encoder,
      consistent: consistent,
    },
    lr=5e-5,
  ),

  // The paper's settings: 12 layers as wide as the word vectors, batch 64, Adam at 2e-5.
  scratch(encoder):: self.config(
    {
      type: 'pair_classifier',
      backbone: { type: 'scratch', layers: 12, vectors_file: environment.vectors_file },
      encoder: encoder,
      consistent: false,
    },
    lr=2e-5,
    batch_size=64,
  ) + self.word_vocabulary,
}
