# These run first, so that a fault in the files shows before anything is fitted.
rule prepare_files:
    input:
        study.begin,
        lambda w: [TISSUE] if plan.settings[w.source].get("keep") else [],
    output:
        directory("results/sources/{source}/{shard}"),
    log:
        "logs/prepare_files/{source}/{shard}.log",
    priority: 2
    conda:
        ENVIRONMENT
    threads: needs.threads("prepare_files")
    resources:
        **needs.resources("prepare_files"),
    params:
        spec=lambda w: specs.shard(w.source, w.shard),
        items_of=lambda w: Untracked(plan.shards[w.source][int(w.shard)].items),
    script:
        "../scripts/prepare_files.py"


rule index_source:
    input:
        lambda w: shards_of(w.source),
    output:
        "results/sources/{source}.csv",
    log:
        "logs/index_source/{source}.log",
    priority: 2
    localrule: True
    conda:
        ENVIRONMENT
    threads: needs.threads("index_source")
    resources:
        **needs.resources("index_source"),
    params:
        spec=lambda w: specs.source(w.source),
        filtered=lambda w: Untracked(plan.filtered[w.source]),
    script:
        "../scripts/index_source.py"


rule list_problems:
    input:
        expand("results/sources/{source}.csv", source=plan.shards),
    output:
        "results/problems.csv",
    log:
        "logs/list_problems.log",
    priority: 2
    localrule: True
    conda:
        ENVIRONMENT
    threads: needs.threads("list_problems")
    resources:
        **needs.resources("list_problems"),
    params:
        spec=spec_of("list_problems"),
    script:
        "../scripts/list_problems.py"


rule name_pictures:
    input:
        lambda w: shards_of(w.source),
        files="results/sources/{source}.csv",
    output:
        directory("results/pictures/{source}"),
    log:
        "logs/name_pictures/{source}.log",
    localrule: True
    conda:
        ENVIRONMENT
    threads: needs.threads("name_pictures")
    resources:
        **needs.resources("name_pictures"),
    params:
        spec=spec_of("name_pictures"),
    script:
        "../scripts/name_pictures.py"
