WANTED = plan.config.sensitivity
TRANSFER = plan.config.transfer
ON_SHARES = {
    "fewer_patients": (WANTED.patients, plan.config.analysed),
    "transfer": (TRANSFER.shares, TRANSFER.models or plan.config.transferable) if TRANSFER else ([], []),
}
RESCORED = [
    name
    for name in [*specs.networks, *specs.summaries, *specs.embedded]
    if name in plan.config.analysed and (WANTED.tiles or WANTED.biopsy or WANTED.pooling)
]
SENSITIVITY = ["results/{name}/sensitivity/exhibits.json"] * bool(WANTED.is_wanted or TRANSFER)


def on_shares(kind):
    shares, models = ON_SHARES[kind]
    steps = expand("results/{{name}}/{kind}/{number}", kind=kind, number=range(len(shares)))
    return [f"{step}/scores/{model}.csv" for step in steps for model in models]


rule assign_share:
    localrule: True
    input:
        patients="results/{name}/patients.csv",
        scores=lambda w: expand("results/{name}/scores/{model}.csv", name=w.name, model=ON_SHARES[w.share][1]),
    output:
        "results/{name}/{share}/{number}/patients.csv",
    params:
        spec=lambda w: specs.share(w.share),
    log:
        "logs/assign_share/{name}/{share}/{number}.log",
    script:
        "../scripts/assign_share.py"


def rescoring_inputs(wildcards):
    name, model = wildcards.name, wildcards.model
    folder = f"results/{name}/models/{model}"
    if model in specs.embedded:
        return images_of(model) | embeddings_of(model) | {"fits": folder}
    network = getattr(plan.config.models[model], "image_scores", model)
    return images_of(model) | {
        "images": f"results/{name}/image_scores/{network}.csv",
        "fits": [f"{folder}/{fold}.fit" for fold in plan.fits[name]] if model == network else folder,
    }


rule rescore_images:
    input:
        unpack(rescoring_inputs),
        patients="results/{name}/patients.csv",
    output:
        "results/{name}/sensitivity/{model}.csv",
    params:
        spec=spec_of(
            "rescore_images",
            seed=plan.config.split.seed,
            **WANTED.model_dump(include={"tiles", "biopsy", "pooling"}),
        ),
    log:
        "logs/rescore_images/{name}/{model}.log",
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
    params:
        spec=spec_of(
            "analyse_sensitivity",
            models=plan.config.analysed,
            twins=[[name, twin.analysis, twin.suffix, twin.label] for name, twin in plan.config.twins],
            cohort=TRANSFER and TRANSFER.cohort,
            content=digest(plan.named.model_dump_json()),
            **WANTED.model_dump(include={"influential", "correlate"}),
        ),
        table=Untracked(plan.named),
    log:
        "logs/analyse_sensitivity/{name}.log",
    script:
        "../scripts/analyse_sensitivity.py"
