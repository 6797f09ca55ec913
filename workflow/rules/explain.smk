ON_IMAGES = [*specs.networks, *specs.encoded]
EXPLAINED = plan.config.explain.chosen(plan.config.models, plan.config.ensembles)
# Feature files have no image to show, and their columns mean nothing to a reader.
EXPLAINED = [name for name in EXPLAINED if name in ON_IMAGES or name not in specs.embedded]
EXHIBITS = {
    "manifest": "results/{name}/explanations/{model}.json",
    "figures": directory("results/{name}/figures/explain/{model}"),
    "tables": directory("results/{name}/tables/explain/{model}"),
}


def explanations(target):
    """The manifests of a target's explanations and further analyses, for the report."""
    own = expand(EXHIBITS["manifest"], name=target, model=EXPLAINED)
    return own + expand(SENSITIVITY, name=target)


def explanation_spec(script, *settings):
    own = plan.config.explain.model_dump(include=set(settings))
    return spec_of(script, settings=own, seed=plan.config.split.seed)


def rows_to_explain(wildcards):
    if stack := plan.config.ensembles.get(wildcards.model):
        return {
            "rows": expand("results/features/{source}.parquet", source=stack.passed),
            "members": expand("results/{name}/scores/{of}.csv", name=wildcards.name, of=stack.of),
            "imported": [
                f"results/{wildcards.name}/models/{of}" for of in stack.of if of in plan.imported
            ],
        }
    return {"rows": specs.rows_of(wildcards.model), "members": [], "imported": []}


def images_to_explain(wildcards):
    name, model = wildcards.name, wildcards.model
    if model in specs.encoded:
        own = {"fits": f"results/{name}/models/{model}", "weights": specs.start_of(model)}
        return images_of(model) | embeddings_of(model) | own
    return images_of(model) | {
        "fits": [f"results/{name}/models/{model}/{fold}.fit" for fold in plan.fits[name]],
        "image_scores": f"results/{name}/image_scores/{model}.csv",
    }


rule write_case_key:
    localrule: True
    input:
        "results/{name}/patients.csv",
    output:
        "results/{name}/keys/cases.csv",
    params:
        spec=spec_of("write_case_key", seed=plan.config.split.seed),
    log:
        "logs/write_case_key/{name}.log",
    script:
        "../scripts/write_case_key.py"


rule explain_rows:
    input:
        unpack(rows_to_explain),
        patients="results/{name}/patients.csv",
        fits="results/{name}/models/{model}",
        key=rules.write_case_key.output[0],
    output:
        **EXHIBITS,
    params:
        spec=explanation_spec("explain_rows", "features", "patients"),
    log:
        "logs/explain_rows/{name}/{model}.log",
    wildcard_constraints:
        model=one_of(name for name in EXPLAINED if name not in ON_IMAGES),
    script:
        "../scripts/explain_rows.py"


rule explain_images:
    input:
        unpack(images_to_explain),
        patients="results/{name}/patients.csv",
        scores="results/{name}/scores/{model}.csv",
        key=rules.write_case_key.output[0],
    output:
        **EXHIBITS,
        readers=directory("results/{name}/reader_study/{model}"),
        key="results/{name}/keys/reader_study/{model}.csv",
    params:
        spec=explanation_spec("explain_images", "gallery", "reader_study"),
    log:
        "logs/explain_images/{name}/{model}.log",
    wildcard_constraints:
        model=one_of(name for name in EXPLAINED if name in ON_IMAGES),
    script:
        "../scripts/explain_images.py"


rule gather_apparent:
    localrule: True
    input:
        expand("results/{{name}}/apparent/{model}.csv", model=FITTED),
    output:
        "results/{name}/apparent.csv",
    params:
        spec=spec_of("gather_apparent"),
    log:
        "logs/gather_apparent/{name}.log",
    script:
        "../scripts/gather_apparent.py"
