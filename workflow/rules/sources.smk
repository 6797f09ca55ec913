# These run first, so that a fault in the files shows before anything is fitted.
rule prepare_files:
    input:
        study.begin,
        lambda w: [TISSUE] if plan.settings[w.source].get("keep") else [],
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


rule name_pictures:
    localrule: True
    input:
        lambda w: shards_of(w.source),
        files="results/sources/{source}.csv",
    output:
        directory("results/pictures/{source}"),
    params:
        spec=spec_of("name_pictures"),
    log:
        "logs/name_pictures/{source}.log",
    script:
        "../scripts/name_pictures.py"
