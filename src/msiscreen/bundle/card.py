"""The model card: what a bundle takes, how it did, whom it may rule out and what it holds."""

from collections.abc import Iterator
from typing import Any

from msiscreen.bundle.manifest import NOTICE, STUDY_SITE, Manifest, Result, Rule, Source
from msiscreen.bundle.sources import keys_of
from msiscreen.evaluation.risk import RiskMap, logit
from msiscreen.evaluation.thresholds import best_promise, positives_needed
from msiscreen.report.wording import counted, listed, percent, with_interval
from msiscreen.study.errors import some

MOST_NAMED = 20


def card_of(manifest: Manifest) -> str:
    sections = {
        "What it is": _model(manifest),
        "What it takes": _inputs(manifest),
        "How it did": map(result_in_words, manifest.results),
        "Whom it may rule out": _rules(manifest),
        "What it holds of the training patients": _holdings(manifest),
        "Made with": [", ".join(f"{name} {own}" for name, own in manifest.made_with.items())],
    }
    parts = [f"{manifest.title}: {manifest.model}\n{NOTICE}. It is no medical device.\n"]
    for title, lines in sections.items():
        parts.append("\n".join([title, *(f"- {line}" for line in lines), ""]))
    return "\n".join(parts)


def result_in_words(result: Result) -> str:
    auroc = with_interval(*result.auroc) if result.auroc else "unknown"
    text = (
        f"{result.where}: {counted(result.patients, 'patient')}, {result.positives} positive "
        f"({result.positives / max(result.patients, 1):.1%}). Mean risk {result.mean_risk:.1%}, "
        f"AUROC {auroc}."
    )
    if result.ruled_out:
        return f"{text} Ruled out: {result.ruled_out}, of whom {result.missed} positive."
    return text if result.ruled_out is None else f"{text} No one was ruled out."


def rule_in_words(rule: Rule) -> str:
    promise, sites = rule.promise, [site or "the unnamed site" for site in rule.sites]
    who = f"With {'+'.join(rule.sources)}, at {some(sites, MOST_NAMED) or 'no named site'}"
    aim = (
        f"{percent(promise.sensitivity)} sensitivity with {percent(promise.confidence)} confidence"
    )
    positives = counted(rule.positives, "positive patient")
    if rule.threshold:
        shown = float(RiskMap(rule.intercept, rule.slope)(logit(rule.threshold)))
        basis = (
            f"It guarantees {aim} for patients like the {positives} that it was set on."
            if rule.is_guaranteed
            else f"It aims at {aim}, from {positives} in cross-validation, and is no guarantee."
        )
        return f"{who}: below a probability of {shown:.3g}. {basis}"
    more = positives_needed(promise.sensitivity, promise.confidence) - rule.positives
    if more <= 0:
        return f"{who}: no one, as a positive patient had a risk of 0."
    text = f"{who}: no one. With {positives}, {aim} needs {more} more."
    if not rule.positives:
        return text
    best = int(100 * best_promise(rule.positives, promise.confidence))
    how = f", with --sensitivity {best / 100:g}" if rule.is_guaranteed else ""
    return f"{text} They could promise {best}% now{how}."


def _model(manifest: Manifest) -> Iterator[str]:
    label = manifest.label
    yield (
        f"The risk that {' or '.join(label.columns)} is {' or '.join(label.positive)}, and not "
        f"{' or '.join(label.negative)}, at the training prevalence unless a site is calibrated."
    )
    for name, member in reversed(manifest.members.items()):
        yield f"{name}: {member.about}."
    for reason in manifest.left_out:
        yield f"It is not for the patients whom its study left out: {reason}"


def _inputs(manifest: Manifest) -> Iterator[str]:
    site = f" and the site in '{manifest.site}'" if manifest.site else ""
    yield f"A table with IDs in '{manifest.id}'{site}, and any of the sources below."
    for name, source in manifest.sources.items():
        yield f"{name}: {_columns(name, source) if source.is_table else _files(name, source)}"


def _columns(name: str, source: Source) -> str:
    levels = dict(source.levels)
    named = [
        f"{column} ({some(levels[column], 8)})" if column in levels else column
        for column in source.needed
    ]
    own = f", in that table or in --files {name}=TABLE" if source.is_joined else ""
    return f"the column{'s' * (len(named) > 1)} {some(named, MOST_NAMED)}{own}."


def _files(name: str, source: Source) -> str:
    options = [f"--files {name}=PATTERN"]
    options += [
        f"--files {name}.{key}=PATTERN"
        for key in keys_of(source)[1:]
        if key != "outlines" or source.is_outlined
    ]
    keys: tuple[str, ...] = (
        "modality",
        "region",
        "series",
        "size",
        "microns",
        "mpp",
        "stain",
        "keep",
        "max_tiles",
    )
    keys += ("width", "extractor")
    settings = [(key, source.settings.get(key)) for key in keys]
    told = [
        f"{key} {listed(own) if isinstance(own, list) else own}" for key, own in settings if own
    ]
    return f"{source.kind} ({', '.join(told)}), by {' '.join(options)} or a manifest."


def _rules(manifest: Manifest) -> Iterator[str]:
    lacking = [rule for rule in manifest.rules if not rule.threshold and not rule.is_guaranteed]
    for rule in manifest.rules:
        if rule.threshold or rule.is_guaranteed or rule is lacking[0]:
            yield rule_in_words(rule)
    if len(lacking) > 1:
        yield f"No one with the study's {len(lacking) - 1} other sets of sources either."
    if not manifest.site:
        yield f"The study named no sites. Its own patients' is given as --site {STUDY_SITE}."
    yield (
        "Everyone else is tested: other sites, other sets of sources, and input unlike the known "
        "patients'. `msiscreen calibrate` sets a site's own threshold, which replaces the study's."
    )


def _holdings(manifest: Manifest) -> Iterator[str]:
    yield "No ID, file name or image. The names of sites, columns and categories are there."
    yield (
        "Each column's least, greatest, middle and mean value and its centiles, some of which are "
        "one patient's value. A threshold is one patient's risk."
    )
    yield "Synthetic rows, in which each column is drawn from those centiles on its own."
    for name, member in manifest.members.items():
        if "learner" in member.content:
            for held in dict.fromkeys(_kept(member.content["learner"].get("estimator"))):
                yield f"{name} keeps {held}."
        if member.kind in ("network", "branched", "attention", "summary"):
            yield f"{name} has weights that were trained on their images."
    yield "A lossy sketch, which tells if many of a group trained the model, but little of one."


def _kept(estimator: dict[str, Any] | None) -> Iterator[str]:
    form = estimator["form"] if estimator else None
    if estimator and form == "kernel":
        yield (
            f"{len(estimator['vectors'])} support vectors. Each is a training patient's row, with "
            "the label. Share this bundle only as you would share those rows"
        )
    elif form == "trees":
        yield "trees, whose cut points lie at or between training values"
    elif estimator and form == "blend":
        yield f"{len(estimator['quantiles'])} quantiles of each column"
        for _, member in estimator["members"]:
            yield from _kept(member)
