# These run first, so that a fault in the files shows before anything is fitted.
rule prepare_files:
    output:
        directory("results/sources/{source}/{shard}"),
    params:
        spec=lambda w: specs.shard(w.source, w.shard),
        items_of=lambda w: Untracked(plan.shards[w.source][int(w.shard)].items),
    log:
        "logs/prepare_files/{source}/{shard}.log",
    priority: 2
    script:
        "../scripts/prepare_files.py"


rule index_source:
    localrule: True
    input:
        lambda w: shards_of(w.source),
    output:
        "results/sources/{source}.csv",
    params:
        spec=lambda w: specs.source(w.source),
        filtered=lambda w: Untracked(plan.filtered[w.source]),
    log:
        "logs/index_source/{source}.log",
    priority: 2
    script:
        "../scripts/index_source.py"


rule list_problems:
    localrule: True
    input:
        expand("results/sources/{source}.csv", source=plan.shards),
    output:
        "results/problems.csv",
    params:
        spec=spec_of("list_problems"),
    log:
        "logs/list_problems.log",
    priority: 2
    script:
        "../scripts/list_problems.py"
