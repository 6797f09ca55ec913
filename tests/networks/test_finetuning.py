import numpy as np
import pytest
import safetensors.torch
import timm
import torch
from sklearn.metrics import roc_auc_score

from msiscreen.evaluation.risk import RiskMap
from msiscreen.networks import finetuning
from msiscreen.networks.backbones import WEIGHTS, fetch, restored
from msiscreen.networks.finetuning import fine_tune
from msiscreen.networks.hardware import Hardware
from msiscreen.networks.inference import Runner
from msiscreen.networks.objective import inner_patients
from msiscreen.networks.pooling import pool
from msiscreen.networks.training import image_losses
from msiscreen.study.bags import read_items
from msiscreen.study.config.models import NetworkModel
from msiscreen.study.errors import StudyError
from msiscreen.study.names import LOSSES, OPTIMIZERS


def spec(**settings):
    quick = {"epochs": 5, "batch_size": 8, "learning_rate": 0.003, "precision": "float32"}
    return NetworkModel(source=["frames"], network="any", **quick | settings)


def first(patients, count):
    return dict(list(patients.items())[:count])


def risks(fit, patients):
    runner = Runner.load(fit, "float32")
    scores = [pool(runner.logits(one.bags[0][0]), **fit.facts["pooling"]) for one in patients]
    return RiskMap(**fit.facts["risk"])(scores)


@pytest.mark.parametrize(
    "settings",
    [{"loss": loss} for loss in LOSSES]
    + [{"optimizer": name, "imbalance": "weights"} for name in OPTIMIZERS]
    + [{"precision": "bfloat16", "pooling": "top_k", "augment": "none"}],
    ids=str,
)
def test_a_network_learns_and_gives_risks(tiny, patients, settings):
    new = list(patients.values())[39:]
    found = risks(fine_tune(tiny, first(patients, 39), spec(**settings), seed=0), new)
    assert roc_auc_score([one.label for one in new], found) > 0.95
    assert found.mean() == pytest.approx(1 / 3, abs=0.12)


@pytest.mark.parametrize(
    "name",
    [
        "resnet50",
        "efficientnet_b0",
        "densenet121",
        "vgg16",
        "vit_tiny_patch16_224",
        "shufflenet_v2_x1_0",
    ],
)
def test_the_papers_architectures_train_are_stored_and_embed(patients, name):
    start = fetch(name, 32, pretrained=False, weights=None, options={})
    settings = spec(epochs=1, batch_size=16, optimizer="sgd", freeze=0.8, images_per_patient=1)
    fit = fine_tune(start, first(patients, 12), settings, seed=0)
    assert np.ptp(risks(fit, list(patients.values())[:4])) > 0
    (vectors,) = Runner.load(fit, "float32", headless=True).outputs(patients["P0"].bags[0][0])
    assert vectors.shape[1] >= 192


def test_the_same_patients_in_any_order_give_the_same_weights(tiny, patients):
    some = first(patients, 20)
    one, other = (
        fine_tune(tiny, own, spec(epochs=2), 0) for own in (some, dict(reversed(some.items())))
    )
    assert one == other


def test_inner_patients_are_never_trained_on(tiny, patients, monkeypatch):
    trained = []

    def spy(network, sampler, *rest):
        trained.extend(sampler.subjects)
        return image_losses(network, sampler, *rest)

    monkeypatch.setattr(finetuning, "image_losses", spy)
    fine_tune(tiny, patients, spec(epochs=1), seed=0)
    inner = inner_patients({id_: one.label for id_, one in patients.items()}, 0.2, seed=0)
    assert sorted(patients[id_].label for id_ in inner) == [0] * 8 + [1] * 4
    assert set(trained) == set(patients.values()) - {patients[id_] for id_ in inner}


def test_a_search_keeps_the_setting_that_does_best_on_inner_patients(tiny, patients):
    fit = fine_tune(tiny, patients, spec(search={"learning_rate": ["1e-12", "0.003"]}), seed=0)
    assert fit.facts["chosen"] == {"learning_rate": 0.003}


@pytest.mark.parametrize("share", [0.5, 1])
def test_frozen_layers_keep_their_weights_and_statistics(tiny, patients, share):
    fit = fine_tune(tiny, first(patients, 20), spec(epochs=1, freeze=share), seed=0)
    before, after = (safetensors.torch.load(one.parts[WEIGHTS]) for one in (tiny, fit))
    moved = {name.split(".")[0] for name in before if not torch.equal(before[name], after[name])}
    assert moved.isdisjoint({"conv1", "bn1", "layer1"})
    assert ("layer4" in moved) == (share < 1)
    assert after["fc.weight"].any()


@pytest.mark.parametrize("suffix", ["safetensors", "pth"])
def test_weights_from_a_file_give_timms_own_embeddings(tmp_path, patients, suffix):
    model, file = timm.create_model("test_resnet", num_classes=7).eval(), tmp_path / f"own.{suffix}"
    (torch.save if suffix == "pth" else safetensors.torch.save_file)(model.state_dict(), file)
    bag = patients["P1"].bags[0][0]
    (ours,) = Runner.load(fetch("test_resnet", 32, True, file, {}), "float32").outputs(bag)
    mean, std = (torch.tensor(model.pretrained_cfg[key]) for key in ("mean", "std"))
    images = ((torch.from_numpy(read_items(bag)) / 255 - mean) / std).permute(0, 3, 1, 2)
    theirs = model.forward_head(model.forward_features(images), pre_logits=True)
    np.testing.assert_allclose(ours, theirs.detach(), atol=1e-4)


def test_a_wrong_name_or_file_of_weights_is_the_users_mistake(tmp_path):
    with pytest.raises(StudyError, match="Did you mean 'resnet50'"):
        fetch("resnett50", 32, True, None, {})
    torch.save(timm.create_model("test_vit").state_dict(), tmp_path / "other.pth")
    with pytest.raises(StudyError, match=r"other\.pth holds the weights of this network"):
        fetch("test_resnet", 32, True, tmp_path / "other.pth", {})


def test_a_gpu_is_chosen_with_mixed_precision(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda **_: True)
    assert str(Hardware.choose("auto", training=True)) == "cuda bfloat16"
    assert str(Hardware.choose("auto")) == "cuda float16"
    assert str(Hardware.choose("float32")) == "cuda float32"


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")
def test_a_network_trained_on_a_gpu_scores_the_same_on_a_cpu(tiny, patients):
    fit = fine_tune(tiny, patients, spec(precision="auto"), seed=0)
    bag = patients["P0"].bags[0][0]
    on_cpu = Runner(restored(fit), Hardware("cpu", torch.float32)).logits(bag)
    np.testing.assert_allclose(Runner.load(fit, "auto").logits(bag), on_cpu, atol=0.04)
