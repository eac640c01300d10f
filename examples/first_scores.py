"""Score a few model-written pairs with the ready model `base`."""

from cer_plugin import CausalScorer

PAIRS = [
    ("The road froze overnight.", "Several cars slid into the ditch."),
    ("Sales fell by a third.", "A rival launched a cheaper product."),
    ("The road froze overnight.", "The road was built in 1962."),
]

scorer = CausalScorer.load()
for (first, second), scores in zip(PAIRS, scorer.score(PAIRS), strict=True):
    print(f"{first:26} {scorer.labels[scores.argmax()]:10} {scores.max():.2f}  {second}")
