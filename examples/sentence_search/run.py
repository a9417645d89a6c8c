"""scripts/example.sh sentence_search

Downloads a sentence encoder, and ranks some answers to a question with its simulated hardware.
"""

from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download
from tokenizers import CompiledTokenizer, Tokenizer

import flow

MODEL = "Xenova/all-MiniLM-L6-v2"
TOKENS, PADDING = 16, 0
QUESTION = "How can I make my neural network run faster?"
ANSWERS = [
    "Bread rises faster in a warm kitchen.",
    "An FPGA accelerator speeds up deep learning models.",
    "The night train to Vienna leaves at nine.",
    "Restart the router if the network is slow.",
]
CALIBRATION = [
    "Snow closed the mountain road for three days.",
    "Who wrote this song?",
    "The committee will publish its findings in the spring, after a public hearing.",
    "Add the eggs one at a time.",
    "A compiler turns source code into machine instructions.",
    "Where did you leave the keys?",
    "Interest rates rose again last month.",
    "The goalkeeper saved two penalties, and the visitors won.",
    "Thanks!",
    "Antibiotics do nothing against a virus.",
]


def encode(tokenizer: CompiledTokenizer, sentences: list[str], batch: int) -> dict[str, np.ndarray]:
    """The model's inputs, as a stack of samples of `batch` sentences each."""
    tokens = np.full((len(sentences), TOKENS), PADDING, np.int64)
    for row, sentence in zip(tokens, sentences, strict=True):
        ids = tokenizer.encode(sentence).ids[:TOKENS]
        row[: len(ids)] = ids
    stack = tokens.reshape(-1, batch, TOKENS)
    mask = (stack != PADDING).astype(np.int64)
    return {"input_ids": stack, "attention_mask": mask, "token_type_ids": np.zeros_like(stack)}


def saved(flag: str, inputs: dict[str, np.ndarray], folder: Path) -> list[str]:
    flags = []
    for name, values in inputs.items():
        path = folder / f"{flag}_{name}.npy"
        np.save(path, values)
        flags += [f"--{flag}", f"{name}={path}"]
    return flags


def main() -> None:
    folder, flags = flow.arguments()
    model = hf_hub_download(MODEL, "onnx/model.onnx")
    tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json")).compile()

    # One run takes all the sentences, so the core loads each weight once.
    batch, package = 1 + len(ANSWERS), folder / "package"
    inputs = encode(tokenizer, [QUESTION, *ANSWERS], batch)
    flags += saved("calib", encode(tokenizer, CALIBRATION, batch), folder)
    flags += [f"--shape={name}={batch}x{TOKENS}" for name in inputs]
    flow.onnx2rtl("compile", model, "--name", "encoder", "-o", package, *flags)
    flow.onnx2rtl("sim", package, *saved("input", inputs, folder), "-o", folder / "sim")

    # A sentence's embedding is the mean of its tokens'.
    tokens = np.load(folder / "sim/output_0.npy").reshape(batch, TOKENS, -1)
    embeddings = (tokens * inputs["attention_mask"][0, :, :, None]).sum(1)
    embeddings /= np.linalg.norm(embeddings, axis=1, keepdims=True)
    print(f"\n{QUESTION}")
    for similarity, answer in sorted(zip(embeddings[1:] @ embeddings[0], ANSWERS, strict=True))[
        ::-1
    ]:
        print(f"  {similarity:5.2f}  {answer}")


if __name__ == "__main__":
    main()
