# Imported scores are data that a patient may lack, so the flow chart counts them as it does a source.
SCORED = [name for name in plan.imported if name not in plan.config.sources]


def fits_of(wildcards):
    folder = f"results/{wildcards.target}/models"
    folds = plan.fits[wildcards.target]
    return [
        *expand(folder + "/{model}", model=[name for name in FITTED if name not in specs.networks]),
        *expand(folder + "/{model}/{fold}.fit", model=specs.networks, fold=folds),
    ]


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
        rows=lambda w: expand("results/features/{source}.csv", source=plan.rows) + scores_of(w, SCORED),
        files=expand("results/sources/{source}.csv", source=plan.shards),
    output:
        table="results/{target}/tables/flow.csv",
        figures=multiext("results/{target}/figures/flow", ".pdf", ".png"),
    params:
        spec=spec_of("chart_flow", sources=[*plan.config.sources, *SCORED]),
    log:
        "logs/chart_flow/{target}.log",
    script:
        "../scripts/chart_flow.py"


rule draw_figures:
    input:
        EVALUATED,
        rules.analyse_models.output,
        rules.audit_models.output,
    output:
        expand("results/{{name}}/figures/{figure}.{format}", figure=reporting.figures, format=["pdf", "png"]),
    params:
        spec=reporting.drawing(),
    log:
        "logs/draw_figures/{name}.log",
    priority: 2
    script:
        "../scripts/draw_figures.py"


def target_tables(name):
    """In the order of the workbook's sheets."""
    made = [
        *rules.audit_models.output,
        rules.chart_flow.output.table,
        *rules.analyse_models.output,
        *EVALUATED[1:],
        *rules.describe_fits.output,
        *tables_of(*plan.config.reruns),
    ]
    return [path.format(name=name, target=name) for path in made]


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
    params:
        spec=reporting.page(),
    log:
        "logs/write_report.log",
    script:
        "../scripts/write_report.py"
