HEATMAPS = expand(
    "results/{name}/heatmaps/{model}", name=plan.config.targets, model=specs.on_slides
)

if plan.tissue:

    rule fit_tissue:
        input:
            [] if plan.config.tissue.model else specs.start_of(None),
        output:
            TISSUE,
        log:
            "logs/fit_tissue.log",
        priority: 3
        conda:
            ENVIRONMENT
        threads: needs.threads("fit_tissue")
        resources:
            **needs.resources("fit_tissue"),
        params:
            spec=specs.tissue(),
            files=Untracked(plan.tissue.files),
        script:
            "../scripts/fit_tissue.py"

    rule chart_tissue:
        input:
            TISSUE,
        output:
            table="results/tissue/confusion.csv",
            figures=multiext("results/tissue/confusion", ".pdf", ".png"),
        log:
            "logs/chart_tissue.log",
        localrule: True
        conda:
            ENVIRONMENT
        threads: needs.threads("chart_tissue")
        resources:
            **needs.resources("chart_tissue"),
        params:
            spec=spec_of("chart_tissue"),
        script:
            "../scripts/chart_tissue.py"


rule draw_heatmaps:
    input:
        unpack(lambda w: images_of(w.model)),
        scores="results/{name}/image_scores/{model}.csv",
    output:
        directory("results/{name}/heatmaps/{model}"),
    log:
        "logs/draw_heatmaps/{name}/{model}.log",
    conda:
        ENVIRONMENT
    threads: needs.threads("draw_heatmaps")
    resources:
        **needs.resources("draw_heatmaps"),
    params:
        spec=spec_of("draw_heatmaps"),
    script:
        "../scripts/draw_heatmaps.py"
