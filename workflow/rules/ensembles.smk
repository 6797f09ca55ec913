FITTED = [name for name in [*plan.config.models, *plan.config.ensembles] if name not in plan.imported]


def ensemble_inputs(wildcards):
    ensemble = plan.config.ensembles[wildcards.ensemble]
    return {
        "patients": PATIENTS.format(target=wildcards.target),
        "members": scores_of(wildcards, ensemble.of),
        "passed": expand("results/features/{source}.parquet", source=ensemble.passed),
    }


def apparent_members(wildcards):
    """Imported scores were not fitted here, so they are the same as in cross-validation."""
    return [
        f"results/{wildcards.target}/{'apparent' if member in FITTED else 'scores'}/{member}.csv"
        for member in plan.config.ensembles[wildcards.ensemble].of
    ]


rule fit_ensemble:
    input:
        unpack(ensemble_inputs),
    output:
        directory("results/{target}/models/{ensemble}"),
    params:
        spec=lambda w: specs.ensemble(w.ensemble),
    log:
        "logs/fit_ensemble/{target}/{ensemble}.log",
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
    params:
        spec=lambda w: specs.ensemble(w.ensemble),
    log:
        "logs/score_ensemble/{target}/{ensemble}.log",
    script:
        "../scripts/score_ensemble.py"
