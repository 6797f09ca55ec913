from msiscreen.study.cache import digest


def images_of(model):
    (source,) = plan.config.models[model].source
    return {"files": f"results/sources/{source}.csv", "bags": shards_of(source)}


def network_inputs(wildcards):
    passed = plan.config.models[wildcards.network].passed
    return images_of(wildcards.network) | {
        "patients": PATIENTS.format(target=wildcards.target),
        "passed": expand("results/features/{source}.parquet", source=passed),
    }


def parent_of(analysis, model):
    """In a step of transfer, the folder of the study's own fits."""
    return [f"results/{analysis.split('/')[0]}/models/{model}"] * specs.is_transfer(analysis)


def first_weights(wildcards):
    parent = parent_of(wildcards.target, wildcards.network)
    return f"{parent[0]}/final.fit" if parent else specs.start_of(wildcards.network)


# The one rule that may use the internet, so it runs where Snakemake does.
rule fetch_weights:
    localrule: True
    output:
        "results/weights/{backbone}.fit",
    params:
        spec=lambda w: specs.weights(w.backbone),
    log:
        "logs/fetch_weights/{backbone}.log",
    priority: 3
    script:
        "../scripts/fetch_weights.py"


rule fit_network:
    input:
        unpack(network_inputs),
        weights=first_weights,
    output:
        "results/{target}/models/{network}/{fold}.fit",
    params:
        spec=lambda w: specs.fit(w.network, w.target),
        groups=lambda w: Untracked(specs.unlearnt(w.network)),
        content=lambda w: digest(specs.unlearnt(w.network).model_dump()),
    log:
        "logs/fit_network/{target}/{network}/{fold}.log",
    priority: 1
    threads: lambda w: specs.network_threads(CORES)
    script:
        "../scripts/fit_network.py"


rule score_network:
    input:
        unpack(network_inputs),
        fits=lambda w: expand(rules.fit_network.output[0], fold=specs.fits(w.target), **w),
    output:
        patients="results/{target}/scores/{network}.csv",
        images="results/{target}/image_scores/{network}.csv",
        apparent="results/{target}/apparent/{network}.csv",
    params:
        spec=spec_of("score_network"),
    log:
        "logs/score_network/{target}/{network}.log",
    threads: specs.embedding_threads(CORES)
    script:
        "../scripts/score_network.py"


def summarised(wildcards):
    network = plan.config.models[wildcards.summary].image_scores
    return f"results/{wildcards.target}/image_scores/{network}.csv"


rule fit_summary:
    input:
        patients=PATIENTS,
        images=summarised,
    output:
        directory("results/{target}/models/{summary}"),
    params:
        spec=lambda w: specs.fit(w.summary),
    log:
        "logs/fit_summary/{target}/{summary}.log",
    script:
        "../scripts/fit_summary.py"


rule score_summary:
    input:
        patients=PATIENTS,
        images=summarised,
        fits=rules.fit_summary.output[0],
    output:
        "results/{target}/scores/{summary}.csv",
        apparent="results/{target}/apparent/{summary}.csv",
    params:
        spec=spec_of("score_summary"),
    log:
        "logs/score_summary/{target}/{summary}.log",
    script:
        "../scripts/score_summary.py"
