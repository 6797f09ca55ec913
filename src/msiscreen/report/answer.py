"""What the page opens on: the primary model, how it does, and what is doubtful."""

from collections.abc import Iterator

from msiscreen.evaluation.thresholds import best_promise, positives_needed
from msiscreen.report.blocks import Block, Cell, Grid, Text
from msiscreen.report.results import TargetResults
from msiscreen.report.wording import (
    counted,
    listed,
    percent,
    split_phrase,
    split_title,
    with_interval,
)
from msiscreen.study.config.imported import ImportedModel
from msiscreen.study.config.models import NetworkModel, SummaryModel
from msiscreen.study.config.study import Config, RuleOut


def method_of(config: Config, name: str, most: int = 1000) -> str:
    """An ensemble's members are named if they are at `most` so many."""
    if name in config.ensembles:
        own = config.ensembles[name]
        kind = (
            f"stack, by {_learner(own.learner)}," if own.method == "stack" else f"{own.method} vote"
        )
        members = listed(own.of) if len(own.of) <= most else counted(len(own.of), "model")
        return f"{kind} of {members}" + "".join(f", with {s}" for s in own.passed)
    model = config.models[name]
    if isinstance(model, ImportedModel):
        is_frozen = model.trained_on == "other_patients"
        return f"imported scores, {'learnt from other patients' if is_frozen else 'out of fold'}"
    if isinstance(model, NetworkModel):
        return f"{model.network}, fine-tuned on {listed([*model.source, *model.passed])}"
    if isinstance(model, SummaryModel):
        summary = "histogram" if model.summary == "histogram" else "bag of words"
        return f"{_learner(model.learner)} on a {summary} of {model.image_scores}'s image scores"
    encoder = getattr(model, "encoder", None)
    frozen = f"frozen {encoder} embeddings of " if encoder else ""
    return f"{_learner(model.learner)} on {frozen}{listed(model.source)}"


def _learner(name: str) -> str:
    spelt = {"auto": "the default learner", "logistic": "logistic regression"}
    spelt |= {"attention": "gated attention", "transformer": "a transformer"}
    return spelt.get(name, name.upper() if name in ("svm", "mlp") else name.replace("_", " "))


def answer(results: TargetResults, config: Config) -> Iterator[Block]:
    primary, is_chosen = results.primary, not config.primary and len(results.models) > 1
    why = ", chosen as the best in cross-validation" if is_chosen else ""
    yield Text(f"The primary model is {primary}{why}: {method_of(config, primary, most=6)}.")
    is_stacked = primary in config.ensembles or isinstance(config.models[primary], SummaryModel)
    can_rule_out = bool(results.threshold("rule_out"))
    rows: list[list[Cell]] = []
    for split in [*results.held_out, "cv"]:
        row = results.row(split)
        is_optimistic = split == "cv" and (is_chosen or is_stacked)
        rows.append(
            [
                (split_title(split), "somewhat optimistic" * is_optimistic),
                f"{row.n:,} ({row.positives:,} positive)",
                results.cell(split) if 0 < row.positives < row.n else "needs both labels",
                *[_ruling_out(results, split)] * can_rule_out,
            ]
        )
    header = ["", "Patients", "AUROC", *["Of 1,000 such patients, ruling out"] * can_rule_out]
    yield Grid(header, rows, strong=split_title([*results.held_out, "cv"][0]))
    if not can_rule_out:
        yield Text(_no_promise(results, config.rule_out))
    findings = results.table("audits")
    for sentence in findings.loc[findings["level"] == "serious", "sentence"]:
        yield Text(sentence, "serious")
    counts = findings["level"].value_counts()
    tally = f"{counted(int(counts.get('caution', 0)), 'caution')}, {counts.get('passed', 0)} passed"
    serious = counts.get("serious", "none")
    yield Text(f"Audits: {serious} serious, {tally}, {counts.get('not run', 0)} not run.", "note")


def rule_out_in_words(results: TargetResults, promise: RuleOut) -> Iterator[Block]:
    if not results.threshold("rule_out"):
        yield Text(_no_promise(results, promise))
        return
    yield Text(
        f"A patient whose risk is below {results.threshold('rule_out'):.3g} is ruled out, and is "
        f"spared the laboratory test. That threshold aims at {_aim(promise)}. It was set on "
        "cross-validation and not on the final model, so the aim is approximate and no guarantee. "
        "It holds only for the sites and the sources that it was set on."
    )
    for split in [*results.held_out, "cv"]:
        spared, missed = _in_a_thousand(results, split)
        where = f"Of 1,000 patients like those in {split_phrase(split)}"
        yield Text(
            f"{where}, {spared} would be spared the test, and {missed} would be missed.", "fact"
        )


def _in_a_thousand(results: TargetResults, split: str) -> tuple[str, str]:
    """The patients ruled out, and the positive ones among them."""
    rows = [
        results.row(split, f"{kind}_fraction", "rule_out")
        for kind in ("negative", "false_negative")
    ]
    spared, missed = (with_interval(1000 * r.value, 1000 * r.low, 1000 * r.high, 0) for r in rows)
    return spared, f"{missed} of {1000 * rows[0].positives / rows[0].n:.0f} positive cases"


def _ruling_out(results: TargetResults, split: str) -> str:
    if split == "cv" and not results.row(split, "negative_fraction", "rule_out").value:
        return "spares no one at the other folds' thresholds"
    return "saves {} laboratory tests and misses {}".format(*_in_a_thousand(results, split))


def _aim(promise: RuleOut) -> str:
    return (
        f"{percent(promise.sensitivity)} sensitivity with {percent(promise.confidence)} confidence"
    )


def _no_promise(results: TargetResults, promise: RuleOut) -> str:
    positives = results.row("cv").positives
    needed = positives_needed(promise.sensitivity, promise.confidence)
    if positives >= needed:
        return "No patient can be ruled out: some positive patients were given a risk of 0."
    return (
        f"No patient can be ruled out: {_aim(promise)} needs {needed} positive patients in "
        f"cross-validation, and there are {positives}. They could promise "
        f"{int(100 * best_promise(positives, promise.confidence))}% sensitivity."
    )
