// What the aNLI configs share.
local environment = import 'environment.libsonnet';

local real_train = environment.data_file('anli', 'train');
local sample(split) = environment.sample_file('anli/%s.jsonl' % split);

{
  // aNLI's dev file is what gets reported, so epochs are chosen on 5% of the training stories.
  train: if real_train == null then sample('train') else { path: real_train, part: 'train' },
  held_out: if real_train == null then sample('dev') else { path: real_train, part: 'dev' },
  dev: if real_train == null then sample('dev') else environment.data_file('anli', 'dev'),

  config(model):: {
    dataset_reader: { type: 'anli' },
    train_data_path: $.train,
    validation_data_path: $.held_out,
    vocabulary: { type: 'empty' },
    model: model,
    data_loader: { batch_size: 16, shuffle: true },
    validation_data_loader: { batch_size: 64 },
    trainer: environment.trainer {
      num_epochs: 3,
      optimizer: { type: 'fused_adamw', lr: 2e-5 },
      learning_rate_scheduler: { type: 'warmup_then_linear' },
      grad_norm: 1.0,
    },
  } + environment.devices,
}
