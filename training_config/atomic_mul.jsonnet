// The paper's Transformer-Mul on ATOMIC, at the paper's size: ten single-sentence layers and two mutual ones.
// Without CER_DATA it trains on the bundled, model-written sample.
local atomic = import 'lib/atomic.libsonnet';

atomic.config({ type: 'pair_classifier', encoder: { type: 'mutual', layers: 2, mode: 'convert' }, consistent: false })
