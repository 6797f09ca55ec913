

rule reassign_patients:
    input:
        "results/{name}/patients.csv",
    output:
        "results/{name}/{rerun}/{number}/patients.csv",
    log:
        "logs/reassign_patients/{name}/{rerun}/{number}.log",
    localrule: True
    conda:
        ENVIRONMENT
    threads: needs.threads("reassign_patients")
    resources:
        **needs.resources("reassign_patients"),
    params:
        spec=spec_of("reassign_patients", seed=plan.config.split.seed),
    script:
        "../scripts/reassign_patients.py"


rule summarise_reruns:
    input:
        rerun_scores,
    output:
        "results/{name}/tables/{rerun}.csv",
    log:
        "logs/summarise_reruns/{name}/{rerun}.log",
    localrule: True
    conda:
        ENVIRONMENT
    threads: needs.threads("summarise_reruns")
    resources:
        **needs.resources("summarise_reruns"),
    params:
        spec=spec_of("summarise_reruns"),
    script:
        "../scripts/summarise_reruns.py"
