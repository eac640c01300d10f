"""Answers the imports that AllenNLP cannot satisfy any more, or makes without need."""

import builtins
import importlib
import pkgutil
from collections.abc import Callable, Mapping, Sequence
from types import SimpleNamespace
from typing import Any

from cer_plugin.errors import UserError

StandIn = Callable[[str, Sequence[str]], Any]
"""Given an import's module and its `from` names, returns what to import, or None for the real thing."""


class _Unavailable(type):
    """A class that can be subclassed, caught and asked for attributes. Calling it says what is missing."""

    reason: str

    def __getattr__(cls, name: str) -> "_Unavailable":
        if name.startswith("_"):
            raise AttributeError(name)
        return _unavailable(cls.reason, name)

    def __call__(cls, *args: Any, **kwargs: Any) -> Any:
        raise UserError(cls.reason)


def _unavailable(reason: str, name: str) -> _Unavailable:
    is_exception = name.endswith(("Error", "NotFound"))
    return _Unavailable(name, (Exception,) if is_exception else (), {"reason": reason})


def optional(package: str) -> StandIn:
    """The library if it is installed; otherwise using it says what to install."""

    def stand_in(module: str, names: Sequence[str]) -> Any:
        try:
            importlib.import_module(module)
        except ImportError:
            return _unavailable(f"this feature needs {package}: pip install {package}", module)
        return None

    return stand_in


class _Deferred:
    def __init__(self, module: str, path: str) -> None:
        self._module, self._path = module, path

    def _resolve(self) -> Any:
        importlib.import_module(self._module)
        return pkgutil.resolve_name(self._path)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        path = f"{self._path}.{name}"
        # `import a.b as c` asks for the submodule at once.
        return _Deferred(path, path) if path == self._module else getattr(self._resolve(), name)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self._resolve()(*args, **kwargs)

    def __getitem__(self, key: Any) -> Any:
        return self._resolve()[key]

    def __instancecheck__(self, instance: Any) -> bool:
        return isinstance(instance, self._resolve())


def deferred(module: str, names: Sequence[str]) -> Any:
    """A slow import, put off until first use. Not for a name that is subclassed or caught."""
    if names:
        return SimpleNamespace(**{name: _Deferred(module, f"{module}.{name}") for name in names})
    return _Deferred(module, module.partition(".")[0])


def _transformers_without_models(module: str, names: Sequence[str]) -> Any:
    """The two base classes appear only in annotations, and importing them doubles the start-up time."""
    loaders = vars(deferred(module, ("AutoConfig", "AutoModel", "AutoTokenizer")))
    return SimpleNamespace(PreTrainedModel=Any, PreTrainedTokenizer=Any, **loaders)


def _hub_without_git(module: str, names: Sequence[str]) -> Any:
    reason = "push-to-hf needs classes that huggingface_hub has removed; upload with `hf upload` instead"
    return _unavailable(reason, module)


def _nltk_without_downloads(module: str, names: Sequence[str]) -> Any:
    """Importing must not reach the network. On first use, NLTK says which data to download."""
    return (
        None if names else SimpleNamespace(data=importlib.import_module("nltk.data"), download=lambda _: None)
    )


def _optional_rouge(module: str, names: Sequence[str]) -> Any:
    """The scorer is built while importing, so it is using the scorer that must say what is missing."""
    missing = optional("py-rouge")(module, names)
    return missing and SimpleNamespace(Rouge=lambda **_: missing)


def _transformers_with_adamw(module: str, names: Sequence[str]) -> Any:
    from cer_plugin.compat.hugging_face import optimizers

    return optimizers()


def _torch_with_sparse_clipping(module: str, names: Sequence[str]) -> Any:
    from cer_plugin.compat.training import clip_grad_norm_

    return SimpleNamespace(clip_grad_norm_=clip_grad_norm_)


_TORCHVISION = {"torchvision": optional("torchvision")}
_FAIRSCALE = {"fairscale": optional("fairscale")}
_BOTO = {"boto3": optional("boto3"), "botocore": optional("boto3")}
_CLIPPING = {"torch.nn.utils": _torch_with_sparse_clipping}

STAND_INS: dict[str, Mapping[str, StandIn]] = {
    "allennlp.common.push_to_hf": {"huggingface_hub": _hub_without_git},
    "allennlp.data.image_loader": _TORCHVISION,
    "allennlp.modules.vision.grid_embedder": _TORCHVISION,
    "allennlp.modules.vision.region_detector": _TORCHVISION,
    "allennlp.nn.checkpoint.fairscale_checkpoint_wrapper": _FAIRSCALE,
    "allennlp.nn.parallel.ddp_accelerator": _CLIPPING,
    "allennlp.nn.parallel.fairscale_fsdp_accelerator": _FAIRSCALE,
    "allennlp.training.gradient_descent_trainer": _CLIPPING,
    "allennlp.training.optimizers": {"transformers": _transformers_with_adamw},
    "allennlp.training.util": _CLIPPING,
    "allennlp_models.rc.tools.narrativeqa": {"nltk": _nltk_without_downloads, "rouge": _optional_rouge},
    "cached_path.schemes.gs": {"google": optional("google-cloud-storage")},
    "cached_path.schemes.r2": _BOTO,
    "cached_path.schemes.s3": _BOTO,
    # The rest only make the start quick.
    "allennlp.common.cached_transformers": {"transformers": _transformers_without_models},
    "allennlp.common.file_utils": {"lmdb": deferred},
    "allennlp.data.data_loaders.data_collator": {"transformers": deferred},
    "allennlp.data.tokenizers.pretrained_transformer_tokenizer": {"transformers": deferred},
    "allennlp.data.vocabulary": {"transformers": deferred},
    "allennlp.modules.token_embedders.pretrained_transformer_embedder": {"transformers": deferred},
    "allennlp.modules.transformer.activation_layer": {"transformers": deferred},
    "allennlp.training.callbacks.tensorboard": {"tensorboardX": deferred},
    "allennlp.training.metrics.auc": {"sklearn": deferred},
    "allennlp.training.metrics.evalb_bracketing_scorer": {"nltk": deferred},
    "allennlp.training.metrics.spearman_correlation": {"scipy": deferred},
}
"""For each importing module, the stand-in for each library that it imports."""


def import_with_stand_ins(stand_ins: Mapping[str, StandIn]) -> Callable[..., Any]:
    def import_(
        name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
    ) -> Any:
        # A C extension called from the module imports through here too. It alone passes a list.
        is_own = not level and not isinstance(fromlist, list)
        stand_in = is_own and (stand_ins.get(name) or stand_ins.get(name.partition(".")[0]))
        answer = stand_in(name, fromlist or ()) if stand_in else None
        return builtins.__import__(name, globals, locals, fromlist, level) if answer is None else answer

    return import_
