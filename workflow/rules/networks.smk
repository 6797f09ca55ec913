from msiscreen.study.cache import digest


# The one rule that may use the internet, so it runs where Snakemake does.
rule fetch_weights:
    output:
        "results/weights/{backbone}.fit",
    log:
        "logs/fetch_weights/{backbone}.log",
    priority: 3
    localrule: True
    conda:
        ENVIRONMENT
    threads: needs.threads("fetch_weights")
    resources:
        **needs.resources("fetch_weights"),
    params:
        spec=lambda w: specs.weights(w.backbone),
    script:
        "../scripts/fetch_weights.py"


rule fit_network:
    input:
        unpack(network_inputs),
        weights=first_weights,
    output:
        "results/{target}/models/{network}/{fold}.fit",
    log:
        "logs/fit_network/{target}/{network}/{fold}.log",
    priority: 1
    conda:
        ENVIRONMENT
    threads: needs.threads("fit_network")
    resources:
        **needs.resources("fit_network"),
    params:
        spec=lambda w: specs.fit(w.network, w.target),
        groups=lambda w: Untracked(specs.unlearnt(w.network)),
        content=lambda w: digest(specs.unlearnt(w.network).model_dump()),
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
    log:
        "logs/score_network/{target}/{network}.log",
    conda:
        ENVIRONMENT
    threads: needs.threads("score_network")
    resources:
        **needs.resources("score_network"),
    params:
        spec=spec_of("score_network"),
    script:
        "../scripts/score_network.py"


rule fit_summary:
    input:
        patients=PATIENTS,
        images=summarised,
    output:
        directory("results/{target}/models/{summary}"),
    log:
        "logs/fit_summary/{target}/{summary}.log",
    conda:
        ENVIRONMENT
    threads: needs.threads("fit_summary")
    resources:
        **needs.resources("fit_summary"),
    params:
        spec=lambda w: specs.fit(w.summary),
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
    log:
        "logs/score_summary/{target}/{summary}.log",
    conda:
        ENVIRONMENT
    threads: needs.threads("score_summary")
    resources:
        **needs.resources("score_summary"),
    params:
        spec=spec_of("score_summary"),
    script:
        "../scripts/score_summary.py"
