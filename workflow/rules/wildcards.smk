# Names what the wildcards of all rules may be.
import re

PATIENTS = "results/{target}/patients.csv"
RERUNS, SHARES = "repeated_cv|shuffled", "fewer_patients|transfer"


def one_of(names):
    return "|".join(map(re.escape, names)) or "(?!)"


wildcard_constraints:
    # A rerun has a folder within its target's, and goes through the same rules.
    target=rf"(?:{one_of(plan.config.targets)})(?:/(?:{RERUNS}|{SHARES})/\d+)?",
    name=one_of(plan.config.targets),
    rerun=RERUNS,
    share=SHARES,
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
