ON_IMAGES = [*specs.networks, *specs.encoded]
EXPLAINED = plan.config.explain.chosen(plan.config.models, plan.config.ensembles)
# Feature files have no image to show, and their columns mean nothing to a reader.
EXPLAINED = [name for name in EXPLAINED if name in ON_IMAGES or name not in specs.embedded]
EXHIBITS = {
    "manifest": "results/{name}/explanations/{model}.json",
    "figures": directory("results/{name}/figures/explain/{model}"),
    "tables": directory("results/{name}/tables/explain/{model}"),
}


rule write_case_key:
    input:
        "results/{name}/patients.csv",
    output:
        "results/{name}/keys/cases.csv",
    log:
        "logs/write_case_key/{name}.log",
    localrule: True
    conda:
        ENVIRONMENT
    threads: needs.threads("write_case_key")
    resources:
        **needs.resources("write_case_key"),
    params:
        spec=spec_of("write_case_key", seed=plan.config.split.seed),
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
    log:
        "logs/explain_rows/{name}/{model}.log",
    wildcard_constraints:
        model=one_of(name for name in EXPLAINED if name not in ON_IMAGES),
    conda:
        ENVIRONMENT
    threads: needs.threads("explain_rows")
    resources:
        **needs.resources("explain_rows"),
    params:
        spec=explanation_spec("explain_rows", "features", "patients"),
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
    log:
        "logs/explain_images/{name}/{model}.log",
    wildcard_constraints:
        model=one_of(name for name in EXPLAINED if name in ON_IMAGES),
    conda:
        ENVIRONMENT
    threads: needs.threads("explain_images")
    resources:
        **needs.resources("explain_images"),
    params:
        spec=explanation_spec("explain_images", "gallery", "reader_study"),
    script:
        "../scripts/explain_images.py"


rule gather_apparent:
    input:
        expand("results/{{name}}/apparent/{model}.csv", model=FITTED),
    output:
        "results/{name}/apparent.csv",
    log:
        "logs/gather_apparent/{name}.log",
    localrule: True
    conda:
        ENVIRONMENT
    threads: needs.threads("gather_apparent")
    resources:
        **needs.resources("gather_apparent"),
    params:
        spec=spec_of("gather_apparent"),
    script:
        "../scripts/gather_apparent.py"
