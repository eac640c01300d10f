// BERT-Mul: the top two layers become mutual attention. Three classes, consistent head.
// Without CER_DATA it trains on the bundled, model-written sample.
local pairs = import 'lib/pairs.libsonnet';

pairs.pretrained('google-bert/bert-base-uncased', { type: 'mutual', layers: 2, mode: 'convert' }, consistent=true)
