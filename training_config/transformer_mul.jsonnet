// Transformer-Mul, from scratch: ten single-sentence layers and two mutual ones.
// Without CER_DATA it trains on the bundled, model-written sample.
local pairs = import 'lib/pairs.libsonnet';

pairs.scratch({ type: 'mutual', layers: 2, mode: 'convert' })
