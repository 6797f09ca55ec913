from msiscreen.bundle.plans import BundleSpecs

bundling = BundleSpecs(specs)
BUNDLE = "results/{name}/bundles/{model}.msiscreen"


checkpoint choose_primary:
    input:
        "results/{name}/tables/comparison.csv",
    output:
        "results/{name}/primary.txt",
    log:
        "logs/choose_primary/{name}.log",
    localrule: True
    conda:
        ENVIRONMENT
    threads: needs.threads("choose_primary")
    resources:
        **needs.resources("choose_primary"),
    params:
        spec=spec_of("choose_primary", models=bundling.models),
    script:
        "../scripts/choose_primary.py"


rule pack_bundle:
    input:
        lambda w: bundling.inputs(w.name, w.model),
    output:
        BUNDLE,
    log:
        "logs/pack_bundle/{name}/{model}.log",
    wildcard_constraints:
        model=one_of(bundling.models),
    conda:
        ENVIRONMENT
    threads: needs.threads("pack_bundle")
    resources:
        **needs.resources("pack_bundle"),
    params:
        spec=lambda w: bundling.spec(w.name, w.model),
    script:
        "../scripts/pack_bundle.py"
