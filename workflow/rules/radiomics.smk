rule gather_features:
    input:
        shards=lambda w: shards_of(w.scans),
        files="results/sources/{scans}.csv",
    output:
        rows="results/features/{scans}.parquet",
        csv="results/features/{scans}.csv",
        second="results/features/second_reading/{scans}.parquet",
    params:
        spec=lambda w: spec_of("gather_features", parameters=plan.settings[w.scans]["parameters"]),
    log:
        "logs/gather_features/{scans}.log",
    script:
        "../scripts/gather_features.py"
