"""Which fixes follow the import of which module. Each is `file.function` here, and is given the module."""

FIXES: dict[str, tuple[str, ...]] = {
    "allennlp.commands": ("console.show_only_progress", "messages.report_errors_plainly"),
    "allennlp.commands.build_vocab": ("runs.replace_only_a_vocabulary",),
    "allennlp.commands.count_instances": ("runs.count_with_overrides",),
    "allennlp.commands.evaluate": (
        "evaluate.default_to_gpu",
        "evaluate.accept_batch_size",
        "evaluate.keep_results_apart",
    ),
    "allennlp.commands.find_learning_rate": ("runs.find_rate_with_any_trainer",),
    "allennlp.commands.predict": (
        "predict.default_to_gpu_and_batches",
        "predict.read_and_write_safely",
        "predict.check_arguments",
    ),
    "allennlp.commands.train": (
        "distributed.score_whole_test_file",
        "model_files.write_structure",
        "model_variables.apply_in_training",
        "messages.report_workers_errors_plainly",
        "runs.keep_earlier_run_until_replaced",
        "from_archive.adopt_the_source",
    ),
    "allennlp.common.cached_transformers": ("hugging_face.restore_tokenizer_methods",),
    "allennlp.common.file_utils": ("training.cache_tensors_readably",),
    "allennlp.common.from_params": ("configs.understand_union_syntax",),
    "allennlp.common.logging": ("console.keep_details_in_log_file",),
    "allennlp.common.meta": ("runs.write_meta_whole",),
    "allennlp.common.params": (
        "configs.add_jsonnet_functions",
        "configs.write_config_whole",
        "configs.refuse_partial_sections",
        "config_checks.check_what_is_trained",
    ),
    "allennlp.common.plugins": ("registry.load_only_this_plugin",),
    "allennlp.common.registrable": ("registry.import_names_on_demand",),
    "allennlp.common.util": ("spacy_models.never_download", "evaluate.write_metrics_atomically"),
    "allennlp.evaluation.evaluator": ("evaluate.report_whole_results",),
    "allennlp.models.archival": (
        "archives.extract_safely",
        "archives.write_whole",
        "exported_models.load_as_archives",
        "model_variables.apply_on_loading",
    ),
    "allennlp.nn.util": ("archives.name_unreadable_weights",),
    "allennlp.training.checkpointer": (
        "checkpoints.save_whole_and_load_safely",
        "checkpoints.take_folder_names_literally",
    ),
    "allennlp.training.gradient_descent_trainer": (
        "checkpoints.resume_where_it_stopped",
        "distributed.keep_step_counts_equal",
    ),
    "allennlp.training.no_op_trainer": ("model_files.refuse_random_answers",),
    "allennlp.training.learning_rate_schedulers.pytorch_lr_schedulers": ("training.drop_verbose_argument",),
    "allennlp.training.util": ("runs.prepare_folder_safely", "from_archive.recover_after_adopting"),
}
