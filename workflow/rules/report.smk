# Imported scores are data that a patient may lack, so the flow chart counts them as it does a source.
SCORED = [name for name in plan.imported if name not in plan.config.sources]


rule describe_fits:
    input:
        fits_of,
    output:
        fits="results/{target}/tables/fits.csv",
        formulas="results/{target}/tables/formulas.csv",
        selection="results/{target}/tables/selection.csv",
    log:
        "logs/describe_fits/{target}.log",
    localrule: True
    conda:
        ENVIRONMENT
    threads: needs.threads("describe_fits")
    resources:
        **needs.resources("describe_fits"),
    params:
        spec=spec_of("describe_fits"),
    script:
        "../scripts/describe_fits.py"


rule chart_flow:
    input:
        cohort="results/cohort.csv",
        patients=PATIENTS,
        rows=lambda w: expand("results/features/{source}.csv", source=plan.rows)
        + scores_of(w, SCORED),
        files=expand("results/sources/{source}.csv", source=plan.shards),
    output:
        table="results/{target}/tables/flow.csv",
        figures=multiext("results/{target}/figures/flow", ".pdf", ".png"),
    log:
        "logs/chart_flow/{target}.log",
    localrule: True
    conda:
        ENVIRONMENT
    threads: needs.threads("chart_flow")
    resources:
        **needs.resources("chart_flow"),
    params:
        spec=spec_of("chart_flow", sources=[*plan.config.sources, *SCORED]),
    script:
        "../scripts/chart_flow.py"


rule draw_figures:
    input:
        EVALUATED,
        rules.analyse_models.output,
        rules.audit_models.output,
    output:
        expand(
            "results/{{name}}/figures/{figure}.{format}",
            figure=reporting.figures,
            format=["pdf", "png"],
        ),
    log:
        "logs/draw_figures/{name}.log",
    priority: 2
    conda:
        ENVIRONMENT
    threads: needs.threads("draw_figures")
    resources:
        **needs.resources("draw_figures"),
    params:
        spec=reporting.drawing(),
    script:
        "../scripts/draw_figures.py"


rule write_report:
    input:
        "results/problems.csv",
        DUPLICATES,
        [TISSUE, "results/tissue/confusion.png"] if plan.tissue else [],
        expand("results/sources/{source}.csv", source=plan.shards),
        expand("results/features/{source}.csv", source=specs.sources("table", "radiomics")),
        expand(PATIENTS, target=plan.config.targets),
        expand(rules.chart_flow.output.figures, target=plan.config.targets),
        expand(rules.draw_figures.output, name=plan.config.targets),
        tables=[path for name in plan.config.targets for path in target_tables(name)],
        explanations=lambda w: [path for name in plan.config.targets for path in explanations(name)],
    output:
        page="results/report.html",
        methods="results/methods.txt",
        checklists=expand("results/checklists/{checklist}.csv", checklist=reporting.checklists),
        workbook="results/tables.xlsx",
    log:
        "logs/write_report.log",
    conda:
        ENVIRONMENT
    threads: needs.threads("write_report")
    resources:
        **needs.resources("write_report"),
    params:
        spec=reporting.page(),
    script:
        "../scripts/write_report.py"
