import pytest
import torch

from msiscreen.networks import descent
from msiscreen.networks.descent import Task, descend
from msiscreen.networks.finetuning import fine_tune
from msiscreen.networks.hardware import Hardware
from msiscreen.networks.objective import Objective
from msiscreen.study.config.networks import Descent, NetworkModel


def test_training_stops_after_its_patience_and_returns_to_the_best_epoch():
    layer, losses, weights = torch.nn.Linear(1, 1), iter([3, 1, 2, 2, 0]), []

    def held_out_loss():
        weights.append(layer.weight.item())
        return next(losses)

    task = Task(layer, [], 1, lambda _: [layer(torch.ones(1)).sum()], held_out_loss)
    history = descend(task, Descent(patience=2), Hardware("cpu", torch.float32), 0)
    assert len(history) == 4
    assert layer.weight.item() == weights[1] != weights[3]


@pytest.mark.parametrize("is_cut_short", [False, True])
def test_interrupted_training_goes_on_from_its_last_epoch_to_the_same_weights(
    tiny, patients, tmp_path, monkeypatch, is_cut_short
):
    some = dict(list(patients.items())[:20])
    spec = NetworkModel(source=["any"], network="any", epochs=4, batch_size=8, precision="float32")
    whole, epochs, original = fine_tune(tiny, some, spec, 0), [], Objective.held_out_loss

    def dying(self, logits):
        epochs.append(self)
        if len(epochs) == 3:
            raise KeyboardInterrupt
        return original(self, logits)

    monkeypatch.setattr(descent, "SAVE_SECONDS", 0)
    monkeypatch.setattr(Objective, "held_out_loss", dying)
    with pytest.raises(KeyboardInterrupt):
        fine_tune(tiny, some, spec, 0, tmp_path)
    if is_cut_short:
        (file,) = tmp_path.glob("*/*")
        file.write_bytes(file.read_bytes()[:5000])
    assert fine_tune(tiny, some, spec, 0, tmp_path) == whole
    assert len(epochs) == 3 + (4 if is_cut_short else 2)
