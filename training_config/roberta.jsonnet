// RoBERTa as a cross-encoder: both sentences in one sequence.
// Without CER_DATA it trains on the bundled, model-written sample.
local pairs = import 'lib/pairs.libsonnet';

pairs.pretrained('FacebookAI/roberta-base', { type: 'segment' })
