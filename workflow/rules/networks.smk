def images_of(wildcards):
    (source,) = plan.config.models[wildcards.network].source
    return {"files": f"results/sources/{source}.csv", "bags": shards_of(source)}


# The one rule that may use the internet, so it runs where Snakemake does.
rule fetch_weights:
    localrule: True
    output:
        "results/weights/{backbone}.fit",
    params:
        spec=lambda w: specs.weights(w.backbone),
    log:
        "logs/fetch_weights/{backbone}.log",
    priority: 3
    script:
        "../scripts/fetch_weights.py"


rule embed_bags:
    input:
        bags="results/sources/{source}/{shard}",
        weights=lambda w: specs.start_of(specs.user_of(w.encoder)),
    output:
        directory("results/embeddings/{source}/{encoder}/{shard}"),
    params:
        spec=lambda w: specs.embedding(w.encoder),
    log:
        "logs/embed_bags/{source}/{encoder}/{shard}.log",
    threads: specs.embedding_threads(CORES)
    script:
        "../scripts/embed_bags.py"


rule pool_embeddings:
    input:
        files="results/sources/{source}.csv",
        shards=lambda w: shards_of(w.source, "results/embeddings/{source}/{encoder}", encoder=w.encoder),
    output:
        "results/embeddings/{source}/{encoder}.parquet",
    params:
        spec=spec_of("pool_embeddings"),
    log:
        "logs/pool_embeddings/{source}/{encoder}.log",
    script:
        "../scripts/pool_embeddings.py"


rule fit_network:
    input:
        unpack(images_of),
        patients=PATIENTS,
        weights=lambda w: specs.start_of(w.network),
    output:
        "results/{target}/models/{network}/{fold}.fit",
    params:
        spec=lambda w: specs.fit(w.network),
    log:
        "logs/fit_network/{target}/{network}/{fold}.log",
    priority: 1
    threads: lambda w: specs.network_threads(CORES)
    script:
        "../scripts/fit_network.py"


rule score_network:
    input:
        unpack(images_of),
        patients=PATIENTS,
        fits=lambda w: expand(rules.fit_network.output[0], fold=specs.fits(w.target), **w),
    output:
        patients="results/{target}/scores/{network}.csv",
        images="results/{target}/image_scores/{network}.csv",
        apparent="results/{target}/apparent/{network}.csv",
    params:
        spec=spec_of("score_network"),
    log:
        "logs/score_network/{target}/{network}.log",
    threads: specs.embedding_threads(CORES)
    script:
        "../scripts/score_network.py"
