// The training mixture of causal.jsonnet. docs/mixture.md says why each part is there.
local environment = import 'environment.libsonnet';
local pairs = import 'pairs.libsonnet';

local source(corpus, part) =
  if corpus == 'cer' then { path: pairs.data_path(corpus, part) }
  else { path: pairs.data_path(corpus, 'train'), part: part } + if corpus == 'anli' then { format: 'anli' } else {};

{
  profiles:: {
    small: {
      backbone: 'sentence-transformers/all-distilroberta-v1',
      frozen_layers: 3,
      lr: 1e-4,
      rows: { anli: 6500, atomic: 7000, cer: 3000, ecare: 6500 },
    },
    base: {
      backbone: 'sentence-transformers/all-mpnet-base-v2',
      frozen_layers: 6,
      lr: 7e-5,
      rows: { anli: 8000, atomic: 7000, cer: 3000, ecare: 12000 },
    },
  },

  // An evaluation for a grid, on part of a file.
  part(corpus, split, name)::
    local file = environment.data_file(corpus, split);
    { data: if file != null then { path: file, part: name } },

  // `rows` gives the most pairs to take from each corpus. `changes` adds to a corpus's `prepare`.
  training(rows, changes=function(corpus) {})::
    if pairs.on_sample then pairs.data_path('cer', 'train')
    else [
      source(corpus, 'train') {
        prepare: { rows: rows[corpus], max_words: 16, recast: corpus != 'cer', balance: true }
                 // An event with a blank reads "PersonX spends something".
                 + (if corpus == 'atomic' then { without: ['something', 'thing'] } else {})
                 + changes(corpus),
      }
      for corpus in std.objectFields(rows)
      if rows[corpus] > 0
    ],

  // As written, because users' text is. No corpus's published dev file is used, except the mined one's.
  calibration::
    if pairs.on_sample then pairs.data_path('cer', 'dev')
    else [source(corpus, 'dev') { prepare: { rows: 250 } } for corpus in ['anli', 'atomic', 'cer', 'ecare']],
}
