HEATMAPS = expand("results/{name}/heatmaps/{network}", name=plan.config.targets, network=specs.on_slides)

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
        unpack(images_of),
        scores="results/{name}/image_scores/{network}.csv",
    output:
        directory("results/{name}/heatmaps/{network}"),
    params:
        spec=spec_of("draw_heatmaps"),
    log:
        "logs/draw_heatmaps/{name}/{network}.log",
    script:
        "../scripts/draw_heatmaps.py"
