FITTED = [name for name in plan.config.names if name not in plan.imported]


rule fit_ensemble:
    input:
        unpack(ensemble_inputs),
    output:
        directory("results/{target}/models/{ensemble}"),
    log:
        "logs/fit_ensemble/{target}/{ensemble}.log",
    conda:
        ENVIRONMENT
    threads: needs.threads("fit_ensemble")
    resources:
        **needs.resources("fit_ensemble"),
    params:
        spec=lambda w: specs.ensemble(w.ensemble),
    script:
        "../scripts/fit_ensemble.py"


rule score_ensemble:
    input:
        unpack(ensemble_inputs),
        fits=rules.fit_ensemble.output[0],
        apparent=apparent_members,
    output:
        "results/{target}/scores/{ensemble}.csv",
        apparent="results/{target}/apparent/{ensemble}.csv",
    log:
        "logs/score_ensemble/{target}/{ensemble}.log",
    conda:
        ENVIRONMENT
    threads: needs.threads("score_ensemble")
    resources:
        **needs.resources("score_ensemble"),
    params:
        spec=lambda w: specs.ensemble(w.ensemble),
    script:
        "../scripts/score_ensemble.py"
