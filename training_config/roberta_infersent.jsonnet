// RoBERTa-InferSent: each sentence is encoded alone, and only the head sees both.
// Without CER_DATA it trains on the bundled, model-written sample.
local pairs = import 'lib/pairs.libsonnet';

pairs.pretrained('FacebookAI/roberta-base', { type: 'infersent' })
