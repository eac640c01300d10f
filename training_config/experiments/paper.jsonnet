// Every experiment of the CER paper in one sweep: Tables 6 and 7, Figures 2 and 3, and section 6.
// Without CER_DATA it runs on the bundled, model-written sample.
function(profile='cpu')
  local parts = [(import 'table6.jsonnet')(profile), (import 'table7.jsonnet')(profile)];
  {
    [key]: std.flattenArrays([std.get(part, key, []) for part in parts])
    for key in ['notes', 'systems', 'tables', 'comparisons', 'figures']
  } + {
    title: 'Directional Sentence-Pair Embedding for Commonsense Causal Reasoning',
    seeds: parts[0].seeds,
    evaluations: parts[1].evaluations,
  }
