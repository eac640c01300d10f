// Transformer-SE, from scratch: one sequence with segment embeddings.
// Without CER_DATA it trains on the bundled, model-written sample.
local pairs = import 'lib/pairs.libsonnet';

pairs.scratch({ type: 'segment' })
