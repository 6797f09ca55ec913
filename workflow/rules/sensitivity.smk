WANTED = plan.config.sensitivity
TRANSFER = plan.config.transfer
ON_SHARES = {
    "fewer_patients": (WANTED.patients, plan.config.analysed),
    "transfer": (
        (TRANSFER.shares, TRANSFER.models or plan.config.transferable) if TRANSFER else ([], [])
    ),
}
RESCORED = [
    name
    for name in [*specs.networks, *specs.summaries, *specs.embedded]
    if name in plan.config.analysed and (WANTED.tiles or WANTED.biopsy or WANTED.pooling)
]
SENSITIVITY = ["results/{name}/sensitivity/exhibits.json"] * bool(WANTED.is_wanted or TRANSFER)


rule assign_share:
    input:
        patients="results/{name}/patients.csv",
        scores=lambda w: expand(
            "results/{name}/scores/{model}.csv", name=w.name, model=ON_SHARES[w.share][1]
        ),
    output:
        "results/{name}/{share}/{number}/patients.csv",
    log:
        "logs/assign_share/{name}/{share}/{number}.log",
    localrule: True
    conda:
        ENVIRONMENT
    threads: needs.threads("assign_share")
    resources:
        **needs.resources("assign_share"),
    params:
        spec=lambda w: specs.share(w.share),
    script:
        "../scripts/assign_share.py"


rule rescore_images:
    input:
        unpack(rescoring_inputs),
        patients="results/{name}/patients.csv",
    output:
        "results/{name}/sensitivity/{model}.csv",
    log:
        "logs/rescore_images/{name}/{model}.log",
    conda:
        ENVIRONMENT
    threads: needs.threads("rescore_images")
    resources:
        **needs.resources("rescore_images"),
    params:
        spec=spec_of(
            "rescore_images",
            seed=plan.config.split.seed,
            **WANTED.model_dump(include={"tiles", "biopsy", "pooling"}),
        ),
    script:
        "../scripts/rescore_images.py"


rule analyse_sensitivity:
    input:
        predictions="results/{name}/predictions.csv",
        rescored=expand("results/{{name}}/sensitivity/{model}.csv", model=RESCORED),
        fewer_patients=on_shares("fewer_patients"),
        transfer=on_shares("transfer"),
    output:
        manifest="results/{name}/sensitivity/exhibits.json",
        figures=directory("results/{name}/figures/sensitivity"),
        tables=directory("results/{name}/tables/sensitivity"),
    log:
        "logs/analyse_sensitivity/{name}.log",
    conda:
        ENVIRONMENT
    threads: needs.threads("analyse_sensitivity")
    resources:
        **needs.resources("analyse_sensitivity"),
    params:
        spec=spec_of(
            "analyse_sensitivity",
            models=plan.config.analysed,
            twins=[
                [name, twin.analysis, twin.suffix, twin.label] for name, twin in plan.config.twins
            ],
            cohort=TRANSFER and TRANSFER.cohort,
            content=digest(plan.named.model_dump_json()),
            **WANTED.model_dump(include={"influential", "correlate"}),
        ),
        table=Untracked(plan.named),
    script:
        "../scripts/analyse_sensitivity.py"
