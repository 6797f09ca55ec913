rule gather_features:
    input:
        shards=lambda w: shards_of(w.scans),
        files="results/sources/{scans}.csv",
    output:
        rows="results/features/{scans}.parquet",
        csv="results/features/{scans}.csv",
        second="results/features/second_reading/{scans}.parquet",
    log:
        "logs/gather_features/{scans}.log",
    conda:
        ENVIRONMENT
    threads: needs.threads("gather_features")
    resources:
        **needs.resources("gather_features"),
    params:
        spec=lambda w: spec_of("gather_features", parameters=plan.settings[w.scans]["parameters"]),
    script:
        "../scripts/gather_features.py"
