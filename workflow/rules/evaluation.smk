from msiscreen.pipeline.report_specs import ReportSpecs

reporting = ReportSpecs(specs)
DUPLICATES = ["results/duplicates.csv"] if plan.shards else []


# It runs as soon as the files are read, so that a copy across the split stops the run early.
rule find_duplicates:
    input:
        indexes=expand("results/sources/{source}.csv", source=plan.shards),
        patients=expand(PATIENTS, target=plan.config.targets),
    output:
        "results/duplicates.csv",
    log:
        "logs/find_duplicates.log",
    priority: 3
    conda:
        ENVIRONMENT
    threads: needs.threads("find_duplicates")
    resources:
        **needs.resources("find_duplicates"),
    params:
        spec=spec_of(
            "find_duplicates", kinds={name: plan.settings[name]["kind"] for name in plan.shards}
        ),
    script:
        "../scripts/find_duplicates.py"


# The chain from here to the figures goes first, so that explanations run beside it.
rule evaluate_models:
    input:
        lambda w: scores_of(w, reporting.models),
    output:
        predictions="results/{target}/predictions.csv",
        metrics="results/{target}/metrics.csv",
        thresholds="results/{target}/tables/thresholds.csv",
        comparison="results/{target}/tables/comparison.csv",
    log:
        "logs/evaluate_models/{target}.log",
    priority: 2
    conda:
        ENVIRONMENT
    threads: needs.threads("evaluate_models")
    resources:
        **needs.resources("evaluate_models"),
    params:
        spec=reporting.evaluation(),
    script:
        "../scripts/evaluate_models.py"


EVALUATED = [path.format(target="{name}") for path in rules.evaluate_models.output]


rule analyse_models:
    input:
        EVALUATED,
        patients="results/{name}/patients.csv",
        apparent="results/{name}/apparent.csv",
        images=expand("results/{{name}}/image_scores/{network}.csv", network=specs.networks),
    output:
        tables_of("table1_by_label", "table1_by_split", "odds_ratios"),
        tables_of("screening", "delong", "added_value", "calibration", "decision"),
        tables_of("apparent", "image_level"),
    log:
        "logs/analyse_models/{name}.log",
    priority: 2
    conda:
        ENVIRONMENT
    threads: needs.threads("analyse_models")
    resources:
        **needs.resources("analyse_models"),
    params:
        spec=reporting.analysis(),
        table=Untracked(plan.described),
    script:
        "../scripts/analyse_models.py"


rule audit_models:
    input:
        EVALUATED,
        sorted({file for model in reporting.models for file in reporting.inputs_of(model)}),
        tables_of("shuffled") if plan.config.shuffled else [],
        patients="results/{name}/patients.csv",
        tables=expand("results/features/{source}.parquet", source=plan.rows),
        duplicates=DUPLICATES,
    output:
        tables_of("audits", "subgroups", "shortcuts"),
    log:
        "logs/audit_models/{name}.log",
    priority: 2
    conda:
        ENVIRONMENT
    threads: needs.threads("audit_models")
    resources:
        **needs.resources("audit_models"),
    params:
        spec=reporting.audit(),
        table=Untracked(plan.subgroups),
    script:
        "../scripts/audit_models.py"
