HEATMAPS = expand("results/{name}/heatmaps/{model}", name=plan.config.targets, model=specs.on_slides)

if plan.tissue:

    rule fit_tissue:
        input:
            [] if plan.config.tissue.model else specs.start_of(None),
        output:
            TISSUE,
        params:
            spec=specs.tissue(),
            files=Untracked(plan.tissue.files),
        log:
            "logs/fit_tissue.log",
        priority: 3
        # Only fine-tuning may depend on the number of threads.
        threads: CORES if plan.config.tissue.epochs else specs.embedding_threads(CORES)
        script:
            "../scripts/fit_tissue.py"

    rule chart_tissue:
        input:
            TISSUE,
        output:
            table="results/tissue/confusion.csv",
            figures=multiext("results/tissue/confusion", ".pdf", ".png"),
        params:
            spec=spec_of("chart_tissue"),
        log:
            "logs/chart_tissue.log",
        script:
            "../scripts/chart_tissue.py"


rule draw_heatmaps:
    input:
        unpack(lambda w: images_of(w.model)),
        scores="results/{name}/image_scores/{model}.csv",
    output:
        directory("results/{name}/heatmaps/{model}"),
    params:
        spec=spec_of("draw_heatmaps"),
    log:
        "logs/draw_heatmaps/{name}/{model}.log",
    script:
        "../scripts/draw_heatmaps.py"
