def rerun_scores(wildcards):
    rerun = plan.config.reruns[wildcards.rerun]
    return expand(
        "results/{name}/{rerun}/{number}/scores/{model}.csv",
        model=rerun.models or [*plan.config.models, *plan.config.ensembles],
        number=range(1, rerun.repeats + 1),
        **wildcards,
    )


rule reassign_patients:
    localrule: True
    input:
        "results/{name}/patients.csv",
    output:
        "results/{name}/{rerun}/{number}/patients.csv",
    params:
        spec=spec_of("reassign_patients", seed=plan.config.split.seed),
    log:
        "logs/reassign_patients/{name}/{rerun}/{number}.log",
    script:
        "../scripts/reassign_patients.py"


rule summarise_reruns:
    localrule: True
    input:
        rerun_scores,
    output:
        "results/{name}/tables/{rerun}.csv",
    params:
        spec=spec_of("summarise_reruns"),
    log:
        "logs/summarise_reruns/{name}/{rerun}.log",
    script:
        "../scripts/summarise_reruns.py"
