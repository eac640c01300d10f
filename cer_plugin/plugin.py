"""Importing this module registers everything with AllenNLP."""

# ruff: noqa: F401

import cer_plugin.dataset_readers.anli
import cer_plugin.dataset_readers.arct
import cer_plugin.dataset_readers.pairs
import cer_plugin.metrics.choice_accuracy
import cer_plugin.metrics.relation_metrics
import cer_plugin.models.choosers.anli
import cer_plugin.models.choosers.anli_connective
import cer_plugin.models.choosers.arct_cue
import cer_plugin.models.choosers.arct_lstm
import cer_plugin.models.choosers.arct_transformer
import cer_plugin.models.ensembles.voting
import cer_plugin.models.pairs.connective
import cer_plugin.models.pairs.entailment_baseline
import cer_plugin.models.pairs.pair_classifier
import cer_plugin.models.pairs.sentence_probe
import cer_plugin.models.pairs.student
import cer_plugin.predictors.anli
import cer_plugin.predictors.arct
import cer_plugin.predictors.causal_links
import cer_plugin.predictors.ensemble
import cer_plugin.predictors.sentence_pair
import cer_plugin.training.batches
import cer_plugin.training.optimisation
import cer_plugin.training.trainer
