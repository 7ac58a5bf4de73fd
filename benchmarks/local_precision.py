"""How far the `hf:` backend's shares lie from those of an unbatched float32 pass.

    python benchmarks/local_precision.py [--model NAME] [--personas 10]

The prompts are those of the example study. A prompt's error is the largest gap among its options'
shares. The last column compares a prompt asked alone with the same prompt asked in a batch.
"""

import argparse
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from local import MODEL, WORKLOADS, Recorder, study
from transformers import AutoModelForCausalLM, AutoTokenizer
from transformers.utils import logging

import mirrorpoll as mp
from mirrorpoll.backends import model_spec, open_backend

ASKED_ALONE = 18


def example_requests(backend, personas):
    recorder = Recorder(backend)
    with tempfile.TemporaryDirectory() as folder:
        survey, settings = study(replace(WORKLOADS["A"], personas=personas), 1, Path(folder))
        mp.simulate(survey, recorder, **settings)
    return [request for own in recorder.by_persona.values() for request in own]


@torch.inference_mode()
def unbatched_shares(name, requests):
    """For tokenizers such as SmolLM2's, in which a digit is a token without its space."""
    tokenizer = AutoTokenizer.from_pretrained(name)
    model = AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
    shares = []
    for request in requests:
        turns = [message._asdict() for message in request.messages]
        text = tokenizer.apply_chat_template(turns, tokenize=False, add_generation_prompt=True)
        tokens = torch.tensor([tokenizer.encode(text + request.cue, add_special_tokens=False)])
        labels = tokenizer.convert_tokens_to_ids(list(request.continuations))
        shares.append(model(tokens, logits_to_keep=1).logits[0, -1, labels].softmax(-1))
    return torch.stack(shares).numpy()


def backend_shares(backend, requests):
    found = np.array([reply.probabilities for _, reply in sorted(backend.respond(requests))])
    return found / found.sum(1, keepdims=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--model", default=MODEL)
    parser.add_argument("--personas", type=int, default=10)
    options = parser.parse_args()
    logging.disable_progress_bar()
    spec = model_spec(f"hf:{options.model}")
    requests = example_requests(open_backend(spec), options.personas)
    exact = unbatched_shares(options.model, requests)
    print(f"{options.model}, {len(requests)} prompts")
    print(f"{'':<10}{'mean error':>12}{'largest':>12}{'of the mean':>14}{'alone':>12}")
    for dtype in ("float32", "bfloat16"):
        backend = open_backend(replace(spec, dtype=dtype))
        shares = backend_shares(backend, requests)
        errors = np.abs(shares - exact).max(1)
        bias = np.abs((shares - exact).mean(0)).max()
        alone = np.concatenate([backend_shares(backend, [one]) for one in requests[:ASKED_ALONE]])
        moved = np.abs(alone - shares[:ASKED_ALONE]).max()
        print(f"{dtype:<10}{errors.mean():>12.2g}{errors.max():>12.2g}{bias:>14.2g}{moved:>12.2g}")


if __name__ == "__main__":
    main()
