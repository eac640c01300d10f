"""The three relations. `isCauseOf(S1, S2)` means that S1 causes S2."""

CAUSE = "isCauseOf"
EFFECT = "isEffectOf"
NO_RELATION = "noRelation"

LABELS = (CAUSE, EFFECT, NO_RELATION)
"""The column order of every score array."""

MIRROR = {CAUSE: EFFECT, EFFECT: CAUSE, NO_RELATION: NO_RELATION}
"""The label of (S2, S1), given that of (S1, S2)."""

MIRROR_COLUMNS = [LABELS.index(MIRROR[label]) for label in LABELS]
