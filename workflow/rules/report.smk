def fits_of(wildcards):
    folder = f"results/{wildcards.target}/models"
    folds = plan.fits[wildcards.target]
    return [
        *expand(folder + "/{model}", model=[*specs.learners, *plan.config.ensembles]),
        *expand(folder + "/{model}/{fold}.fit", model=specs.networks, fold=folds),
    ]


rule evaluate_models:
    input:
        lambda w: scores_of(w, [*plan.config.models, *plan.config.ensembles]),
    output:
        predictions="results/{target}/predictions.csv",
        metrics="results/{target}/metrics.csv",
        thresholds="results/{target}/tables/thresholds.csv",
        comparison="results/{target}/tables/comparison.csv",
    params:
        spec=specs.evaluation(),
    log:
        "logs/evaluate_models/{target}.log",
    script:
        "../scripts/evaluate_models.py"


rule describe_fits:
    localrule: True
    input:
        fits_of,
    output:
        fits="results/{target}/tables/fits.csv",
        formulas="results/{target}/tables/formulas.csv",
        selection="results/{target}/tables/selection.csv",
    params:
        spec=spec_of("describe_fits"),
    log:
        "logs/describe_fits/{target}.log",
    script:
        "../scripts/describe_fits.py"


rule chart_flow:
    input:
        cohort="results/cohort.csv",
        patients=PATIENTS,
        rows=expand("results/features/{source}.csv", source=plan.rows),
        files=expand("results/sources/{source}.csv", source=plan.shards),
    output:
        table="results/{target}/tables/flow.csv",
        figures=multiext("results/{target}/figures/flow", ".pdf", ".png"),
    params:
        spec=spec_of("chart_flow", sources=list(plan.config.sources)),
    log:
        "logs/chart_flow/{target}.log",
    script:
        "../scripts/chart_flow.py"


rule draw_curves:
    input:
        predictions="results/{target}/predictions.csv",
        comparison="results/{target}/tables/comparison.csv",
    output:
        roc=multiext("results/{target}/figures/roc", ".pdf", ".png"),
        precision_recall=multiext("results/{target}/figures/precision_recall", ".pdf", ".png"),
    params:
        spec=spec_of("draw_curves", primary=plan.config.primary),
    log:
        "logs/draw_curves/{target}.log",
    script:
        "../scripts/draw_curves.py"


rule write_report:
    input:
        "results/problems.csv",
        [TISSUE, "results/tissue/confusion.png"] if plan.tissue else [],
        expand(rules.summarise_reruns.output, name=plan.config.targets, rerun=plan.config.reruns),
        expand("results/sources/{source}.csv", source=plan.shards),
        expand(rules.evaluate_models.output, target=plan.config.targets),
        expand(rules.describe_fits.output, target=plan.config.targets),
        expand(rules.chart_flow.output, target=plan.config.targets),
        expand(rules.draw_curves.output, target=plan.config.targets),
    output:
        "results/report.html",
    params:
        spec=specs.report("write_report"),
    log:
        "logs/write_report.log",
    script:
        "../scripts/write_report.py"
