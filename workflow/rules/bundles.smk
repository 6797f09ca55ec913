from msiscreen.bundle.plans import BundleSpecs

bundling = BundleSpecs(specs)
BUNDLE = "results/{name}/bundles/{model}.msiscreen"


def BUNDLES(wildcards):
    files = expand(BUNDLE, name=plan.config.targets, model=bundling.named)
    for name in plan.config.targets if bundling.awaits_primary else []:
        chosen = Path(checkpoints.choose_primary.get(name=name).output[0])
        files.append(BUNDLE.format(name=name, model=chosen.read_text(encoding="utf-8").strip()))
    return files


checkpoint choose_primary:
    localrule: True
    input:
        "results/{name}/tables/comparison.csv",
    output:
        "results/{name}/primary.txt",
    params:
        spec=spec_of("choose_primary", models=bundling.models),
    log:
        "logs/choose_primary/{name}.log",
    script:
        "../scripts/choose_primary.py"


rule pack_bundle:
    input:
        lambda w: bundling.inputs(w.name, w.model),
    output:
        BUNDLE,
    params:
        spec=lambda w: bundling.spec(w.name, w.model),
    log:
        "logs/pack_bundle/{name}/{model}.log",
    wildcard_constraints:
        model=one_of(bundling.models),
    script:
        "../scripts/pack_bundle.py"
