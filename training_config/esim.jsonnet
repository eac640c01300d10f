// An outside baseline: allennlp-models' own ESIM, on the same pairs and with the same metrics.
// Without CER_DATA it trains on the bundled, model-written sample.
local environment = import 'lib/environment.libsonnet';
local pairs = import 'lib/pairs.libsonnet';

local hidden = 300;
local lstm(input) = { type: 'lstm', input_size: input, hidden_size: hidden, bidirectional: true };
local layer(input, output, activation) = {
  input_dim: input,
  hidden_dims: output,
  num_layers: 1,
  activations: activation,
};

local esim = {
  type: 'esim',
  dropout: 0.3,
  text_field_embedder: {
    token_embedders: {
      tokens: {
        type: 'embedding',
        embedding_dim: environment.vector_width,
        pretrained_file: environment.vectors_file,
      },
    },
  },
  encoder: lstm(environment.vector_width),
  matrix_attention: { type: 'dot_product' },
  projection_feedforward: layer(8 * hidden, hidden, 'relu'),
  inference_encoder: lstm(hidden),
  output_feedforward: layer(8 * hidden, hidden, 'relu'),
  output_logit: layer(hidden, 3, 'linear'),
};

pairs.config({ type: 'entailment_baseline', model: esim }, lr=4e-4) + pairs.word_vocabulary
