"""The config of attention, summaries, feature files and the further analyses."""

import pytest

from msiscreen.study.config.file import read_config
from msiscreen.study.config.study import Config
from msiscreen.study.errors import StudyError

CONFIG = """patients: t.csv
targets: {msi: {column: msi, positive: yes, negative: no}}
sources:
  clinical: {kind: table, columns: [age]}
  he: {kind: slides, files: "{patient}.svs"}
  uni: {kind: features, files: "{patient}.h5"}
models:
  net: {source: he, network: resnet18}
"""


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("  m: {source: he, learner: attention}", "needs a `network` or an `encoder`"),
        ("  m: {source: clinical, learner: attention}", "holds rows, and this needs embeddings"),
        ("  m: {source: uni, encoder: resnet18, learner: attention}", "holds no images"),
        ("  m: {source: uni, learner: atention}", "Did you mean 'attention'"),
        ("  m: {source: uni, learner: attention, pretrain: uni}", "m.pretrain: 'uni' holds emb"),
        ("  m: {source: he, network: resnet18, with: he}", "m.with: 'he' holds images"),
        ("  m: {image_scores: nett}", "Did you mean 'net'"),
        ("transfer: {cohort: elsewhere}", "no external cohort"),
        ("sensitivity: {tissue: true}", "needs a tissue classifier"),
        ("  net_unnormalised: {source: clinical}\nsensitivity: {stain: true}", "needs the name"),
    ],
)
def test_a_part_that_does_not_suit_another_is_named(write, line, words):
    with pytest.raises(StudyError, match=words):
        read_config(write("c.yaml", CONFIG + line))


def test_twins_differ_from_their_model_in_its_tiles_alone_and_get_no_twins(write):
    more = "  words: {image_scores: net}\ntissue: {classes: c}\n"
    more += "sensitivity: {stain: true, tissue: true}"
    config = read_config(write("c.yaml", CONFIG + more))
    assert list(config.models) == ["net", "words", "net_unnormalised", "net_other_tissue"]
    assert (config.analysed, config.sources_of("words")) == (["net", "words"], ["he"])
    own = config.sources["he"].model_dump()
    assert config.sources["he_unnormalised"].model_dump() == own | {"model_stain": "none"}
    assert config.sources["he_other_tissue"].model_dump() == own | {
        "keep_others": True,
        "max_failed": 1,
    }
    assert Config.model_validate_json(config.model_dump_json()).model_dump() == config.model_dump()
