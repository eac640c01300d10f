// One encoder and head on CER, ATOMIC and ROC together, each in proportion to its size.
// Negatives stay within a corpus. CER_ROC=none leaves ROC out.
// Without CER_DATA it trains on the bundled, model-written sample.
local pairs = import 'lib/pairs.libsonnet';

local corpora = ['cer', 'atomic'] + if std.native('cer_has_roc')() then ['roc'] else [];
local together(split) = if pairs.on_sample then pairs.data_path('cer', split)
else [pairs.data_path(corpus, split) for corpus in corpora];

(import 'bert_mul.jsonnet') + { train_data_path: together('train'), validation_data_path: together('dev') }
