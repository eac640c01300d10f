// The CER paper's ATOMIC experiment: two classes, trained and scored in both orders ("Augmented").
local environment = import 'environment.libsonnet';
local pairs = import 'pairs.libsonnet';

// ATOMIC's dev file is what gets reported, so epochs are chosen on 5% of the training events.
local part(name) =
  if pairs.on_sample then pairs.data_path('atomic', name) else { path: pairs.data_path('atomic', 'train'), part: name };
local both_orders = { reverse: true, negatives: 0 };

{
  config(model):: pairs.config(
    {
      backbone: {
        type: 'scratch',
        layers: 12,
        width: 300,
        heads: 5,
        vectors_file: environment.vectors_file,
        attention_dropout: 0,  // On a CPU, only attention without dropout has a fused kernel.
        new_word_spread: 0.001,  // A rare word would otherwise stay mostly noise.
        without_closing_stop: true,  // Every sentence has one, and it is an eighth of the tokens.
      },
      training_pairs: both_orders,
      evaluation_pairs: both_orders,
    } + model,
    lr=3e-4,
    epochs=2,
  ) + pairs.word_vocabulary + {
    train_data_path: part('train'),
    validation_data_path: part('dev'),
    // An event has five or six tails, and a batch then encodes it once for all of them.
    data_loader: { batch_sampler: { type: 'shared_sentence', batch_size: 128 } },
    validation_data_loader: { batch_size: 256 },
    trainer+: {
      checkpointer+: { save_every_num_batches: 200 },
    },
  },
}
