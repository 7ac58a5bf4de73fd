"""Loading a tokenizer and a model, and saying why when that fails."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from logging import CRITICAL
from pathlib import Path
from typing import Any

import torch
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer
from transformers.utils import logging
from transformers.utils.hub import cached_file

from mirrorpoll.backends.local.chat import ChatFormat
from mirrorpoll.backends.local.devices import is_out_of_memory
from mirrorpoll.backends.local.linear_layers import prepare_linear_layers
from mirrorpoll.backends.local.settings import LocalSettings
from mirrorpoll.backends.spec import ModelSpec
from mirrorpoll.survey import InputError, listing

_MODEL_FILES = (
    "*config.json",
    "*.safetensors",
    "pytorch_model*.bin",
    "*token*",
    "*.jinja",
    "*.model",
    "vocab.*",
    "merges.txt",
)


def load_chat_format(spec: ModelSpec[LocalSettings]) -> ChatFormat:
    """The model's way of writing conversations. It reads the tokenizer and no weights."""
    with _loading(spec):
        _load_config(spec)  # the clearest errors for a wrong name come from here
        tokenizer = AutoTokenizer.from_pretrained(_source(spec), **_options(spec))
        tokenizer.model_max_length = 10**30  # a full context is reported, not logged
        chat = ChatFormat(tokenizer)
        # Without its files a tokenizer still loads, with an empty vocabulary.
        if "1" not in chat.decode(chat.encode_plain("Answer 1")):
            raise _refusal(spec, "it has no tokenizer. Save the tokenizer beside the weights.")
        return chat


def load_model(spec: ModelSpec[LocalSettings], device: torch.device, dtype: torch.dtype) -> Any:
    with _loading(spec):
        config = _load_config(spec)
        # The default attention leaves out the cap that such a model was trained with.
        capped = getattr(config.get_text_config(), "attn_logit_softcapping", None)
        loaded: Any = AutoModelForCausalLM.from_pretrained(
            _source(spec),
            dtype=dtype,
            attn_implementation="eager" if capped else None,
            output_loading_info=True,
            **_options(spec),
        )
        model, report = loaded
        if missing := sorted(report["missing_keys"]):
            raise _refusal(
                spec,
                f"its files lack the weights {listing(missing, 3)}, which would be random. "
                "Choose a complete model that generates text.",
            )
        model.to(device).eval().requires_grad_(False)
        prepare_linear_layers(model, dtype)
        return model


def revision_of(spec: ModelSpec[LocalSettings]) -> str:
    """The commit of a hub's model, or a fingerprint of the model's files in a folder."""
    folder = Path(_source(spec))
    with _loading(spec):
        if not folder.is_dir():
            # A hub's files are kept in a folder named after their commit.
            config = cached_file(spec.name, "config.json", revision=spec.settings.revision)
            return Path(str(config)).parent.name
        fingerprint = hashlib.sha256()
        for path in sorted({path for kind in _MODEL_FILES for path in folder.glob(kind)}):
            if path.is_file():
                with path.open("rb") as file:
                    fingerprint.update(hashlib.file_digest(file, "sha256").digest())
        return f"sha256:{fingerprint.hexdigest()[:40]}"


def context_length(model: Any) -> int | None:
    """The most tokens that the model can read, or None if it sets no limit."""
    config = model.config.get_text_config()
    limits = (getattr(config, name, None) for name in ("max_position_embeddings", "max_seq_len"))
    return next((int(limit) for limit in limits if limit and limit > 0), None)


def _load_config(spec: ModelSpec[LocalSettings]) -> Any:
    source = Path(_source(spec))
    if source.is_file():
        raise _refusal(
            spec,
            "it is one file. Name the folder that holds config.json; for a GGUF file, start "
            "llama-server and use openai:NAME with its `base_url`.",
        )
    if source.is_dir() and not (source / "config.json").exists():
        raise _refusal(spec, "the folder has no config.json. Name one made by `save_pretrained`.")
    if not source.exists() and (source.is_absolute() or spec.name.startswith(".")):
        raise _refusal(spec, "there is no such folder. Check the path.")
    config = AutoConfig.from_pretrained(_source(spec), **_options(spec))
    if config.is_encoder_decoder or any("MaskedLM" in name for name in config.architectures or ()):
        raise _refusal(
            spec,
            f"a {config.model_type} model does not continue text. Choose a causal language model, "
            "such as hf:HuggingFaceTB/SmolLM2-360M-Instruct.",
        )
    return config


def _source(spec: ModelSpec[LocalSettings]) -> str:
    return str(Path(spec.name).expanduser()) if spec.name.startswith("~") else spec.name


def _options(spec: ModelSpec[LocalSettings]) -> dict[str, Any]:
    # False, not the default None, which asks on the terminal whether to run the model's own code.
    return {"revision": spec.settings.revision, "trust_remote_code": False}


@contextmanager
def _loading(spec: ModelSpec[LocalSettings]) -> Iterator[None]:
    """Keeps the library's log off the terminal, and turns its errors into one message."""
    verbosity = logging.get_verbosity()
    logging.set_verbosity(CRITICAL)
    # A download keeps its bar: it is the only sign of life while gigabytes arrive.
    bars, logging._tqdm_active = logging._tqdm_active, False
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # each file format and the hub raise classes of their own
        raise _refusal(spec, _cause_and_cure(spec, error)) from error
    finally:
        logging.set_verbosity(verbosity)
        logging._tqdm_active = bars


def _cause_and_cure(spec: ModelSpec[LocalSettings], error: Exception) -> str:
    if is_out_of_memory(error):
        return "it does not fit in memory. Choose a smaller model, or set `dtype: bfloat16`."
    if "trust_remote_code" in str(error):
        return (
            "it needs code of its own, which mirrorpoll never runs. Choose a model that "
            "transformers supports, or serve this one and use openai:NAME."
        )
    cause = str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
    if Path(_source(spec)).is_dir():
        return f"{cause}. Check that the folder holds the whole of a model that transformers knows."
    name = "name and revision" if spec.settings.revision else "name"
    return (
        f"{cause}. Check the {name} and the network; "
        "for a gated or private model, run `hf auth login`."
    )


def _refusal(spec: ModelSpec[LocalSettings], reason: str) -> InputError:
    return InputError(f"The model {spec.model} cannot be loaded: {reason}")
