// Transformer+InferSent, from scratch: only the head sees both sentences.
// Without CER_DATA it trains on the bundled, model-written sample.
local pairs = import 'lib/pairs.libsonnet';

pairs.scratch({ type: 'infersent' })
