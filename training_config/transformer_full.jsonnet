// Transformer-Full, from scratch: ten single-sentence layers and two fully connected ones.
// Without CER_DATA it trains on the bundled, model-written sample.
local pairs = import 'lib/pairs.libsonnet';

pairs.scratch({ type: 'full', layers: 2, mode: 'convert' })
