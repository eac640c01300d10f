// What the warrant choosers share.
local environment = import 'environment.libsonnet';

{
  // `split` is train, dev, test, adversarial_train or adversarial_dev.
  data_path(split)::
    local real = environment.data_file('arct', split);
    if real == null then environment.sample_file('arct/%s.tsv' % split) else real,

  config(model, trainer, batch_size):: {
    dataset_reader: { type: 'arct' },
    train_data_path: $.data_path('train'),
    validation_data_path: $.data_path('dev'),
    vocabulary: { type: 'empty' },
    // Controls: withhold 'reason', 'claim' or both.
    model: { loss: 'log', withhold: [] } + model,
    data_loader: { batch_size: batch_size, shuffle: true },
    validation_data_loader: { batch_size: 64 },
    trainer: environment.trainer + trainer,
  } + environment.devices,
}
