"""The network that pools a patient's embeddings by gated attention (Ilse et al. 2018)."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import safetensors.torch
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from msiscreen.evaluation.risk import Floats
from msiscreen.study.fits import StoredFit

WEIGHTS = "attention.safetensors"
HEADS = 4
ROWS_AT_ONCE = 128


class Look(NamedTuple):
    """A patient's logit is the mean of the images' `logits`, weighted by `attention`."""

    logit: float
    logits: Floats
    attention: Floats


class Context(nn.Module):
    """A pre-norm transformer layer. Its memory grows with the images, and not with their square."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.ask = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 3 * width))
        self.answer = nn.Linear(width, width)
        self.think = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, width), nn.GELU(), nn.Linear(width, width)
        )

    def forward(self, hidden: Tensor, sizes: Sequence[int]) -> Any:
        mixed = []
        for own in self.ask(hidden).split(sizes):
            parts = own.view(1, len(own), 3, HEADS, -1).permute(2, 0, 3, 1, 4)
            heard = nn.functional.scaled_dot_product_attention(*parts)
            mixed.append(heard[0].transpose(0, 1).flatten(1))
        hidden = hidden + self.answer(torch.cat(mixed))
        return hidden + self.think(hidden)


class AttentionNetwork(nn.Module):
    """Takes the embeddings of several patients end to end, so that nothing is padded."""

    centre: Tensor
    spread: Tensor

    def __init__(self, features: int, width: int, layers: int, dropout: float = 0) -> None:
        super().__init__()
        self.shape = {"features": features, "width": width, "layers": layers}
        self.register_buffer("centre", torch.zeros(features))
        self.register_buffer("spread", torch.ones(features))
        self.project = nn.Linear(features, width)
        self.context = nn.ModuleList(Context(width) for _ in range(layers))
        self.gates = nn.Linear(width, width)  # one half for tanh, and one for the sigmoid
        self.weigh = nn.Linear(width // 2, 1, bias=False)
        self.drop = nn.Dropout(dropout)
        self.classify = nn.Linear(width, 1)

    def _standardised(self, vectors: Tensor) -> Tensor:
        """In float32, and then in the precision of the products."""
        device = vectors.device.type
        dtype = (
            torch.get_autocast_dtype(device) if torch.is_autocast_enabled(device) else torch.float
        )
        # On a CPU, a few rows at a time stay in the processor's cache.
        parts = vectors.split(ROWS_AT_ONCE if device == "cpu" else len(vectors))
        return torch.cat([(own.float() - self.centre).div_(self.spread).to(dtype) for own in parts])

    def each(self, vectors: Tensor, sizes: Sequence[int]) -> tuple[Tensor, Tensor]:
        """Each image's representation, and the logit of its attention."""
        hidden = self.project(self._standardised(vectors)).relu_()
        for layer in self.context:
            hidden = layer(hidden, sizes)
        signs, gates = self.gates(hidden).chunk(2, dim=1)
        return hidden, self.weigh(signs.tanh() * gates.sigmoid())[:, 0].float()

    def forward(self, vectors: Tensor, sizes: Sequence[int]) -> Tensor:
        """Each patient's representation."""
        hidden, weights = self.each(vectors, sizes)
        attention: Tensor = torch.block_diag(
            *(own.softmax(0) for own in weights.split(list(sizes)))
        )
        return (attention @ hidden).float()

    def look(self, vectors: NDArray[Any]) -> Look:
        """At one patient's embeddings, in float32."""
        with torch.no_grad():
            given = torch.from_numpy(vectors).to(self.centre.device)
            hidden, weights = self.each(given, [len(vectors)])
            logits, attention = self.classify(hidden)[:, 0].double(), weights.double().softmax(0)
        own = logits.cpu().numpy(), attention.cpu().numpy()
        return Look(float(np.sum(own[0] * own[1])), *own)

    def steepest(self, vectors: NDArray[Any]) -> Floats:
        """The gradient of a patient's logit, for one change made to all their embeddings."""
        change = torch.zeros(vectors.shape[1], requires_grad=True)
        logit = self.classify(self(torch.from_numpy(vectors).float() + change, [len(vectors)]))
        return np.asarray(torch.autograd.grad(logit.sum(), change)[0], np.float64)

    def stored(self, facts: Mapping[str, Any]) -> StoredFit:
        tensors = {name: value.cpu().contiguous() for name, value in self.state_dict().items()}
        return StoredFit({**facts, "shape": self.shape}, {WEIGHTS: safetensors.torch.save(tensors)})


def restored(fit: StoredFit, dropout: float = 0) -> AttentionNetwork:
    # The number of threads changes the last bits of a sum.
    torch.set_num_threads(1)
    network = AttentionNetwork(**fit.facts["shape"], dropout=dropout)
    network.load_state_dict(safetensors.torch.load(fit.parts[WEIGHTS]))
    return network.eval()
