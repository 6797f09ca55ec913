# Names what the wildcards of all rules may be.
import re

PATIENTS = "results/{target}/patients.csv"


def one_of(names):
    return "|".join(map(re.escape, names)) or "(?!)"


def shards_of(source, folder="results/sources/{source}", **wildcards):
    numbers = range(len(plan.shards[source]))
    return expand(folder + "/{shard}", source=source, shard=numbers, **wildcards)


def scores_of(wildcards, models):
    return expand("results/{target}/scores/{model}.csv", target=wildcards.target, model=models)


wildcard_constraints:
    # A rerun has a folder within its target's, and goes through the same rules.
    target=f"(?:{one_of(plan.config.targets)})" + r"(?:/(?:repeated_cv|shuffled|fewer_patients|transfer)/\d+)?",
    name=one_of(plan.config.targets),
    rerun="repeated_cv|shuffled",
    share="fewer_patients|transfer",
    number=r"\d+",
    scans=one_of(specs.sources("radiomics")),
    table=one_of(plan.rows),
    source=one_of(plan.shards),
    learner=one_of(specs.learners),
    network=one_of(specs.networks),
    mil=one_of(specs.attending),
    summary=one_of(specs.summaries),
    ensemble=one_of(plan.config.ensembles),
    encoder=r"[\w-]+",
    shard=r"\d+",
    fold=r"\d+|final",
