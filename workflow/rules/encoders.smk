EXPORTS = sorted(
    {
        f"results/embeddings/{plan.config.models[name].source[0]}/{specs.encoder_of(name)}.stamp"
        for name in specs.encoded
        if plan.config.export_embeddings
    }
)


rule embed_bags:
    input:
        bags="results/sources/{source}/{shard}",
        weights=lambda w: specs.start_of(specs.user_of(w.encoder)),
    output:
        directory("results/embeddings/{source}/{encoder}/{shard}"),
    log:
        "logs/embed_bags/{source}/{encoder}/{shard}.log",
    conda:
        ENVIRONMENT
    threads: needs.threads("embed_bags")
    resources:
        **needs.resources("embed_bags"),
    params:
        spec=lambda w: specs.embedding(w.encoder),
    script:
        "../scripts/embed_bags.py"


rule pool_embeddings:
    input:
        files="results/sources/{source}.csv",
        shards=lambda w: embedding_shards(w.source, w.encoder),
    output:
        "results/embeddings/{source}/{encoder}.parquet",
    log:
        "logs/pool_embeddings/{source}/{encoder}.log",
    conda:
        ENVIRONMENT
    threads: needs.threads("pool_embeddings")
    resources:
        **needs.resources("pool_embeddings"),
    params:
        spec=spec_of("pool_embeddings"),
    script:
        "../scripts/pool_embeddings.py"


rule export_embeddings:
    input:
        files="results/sources/{source}.csv",
        bags=lambda w: shards_of(w.source),
        shards=lambda w: embedding_shards(w.source, w.encoder),
    output:
        directory("results/embeddings/{source}/{encoder}.stamp"),
    log:
        "logs/export_embeddings/{source}/{encoder}.log",
    conda:
        ENVIRONMENT
    threads: needs.threads("export_embeddings")
    resources:
        **needs.resources("export_embeddings"),
    params:
        spec=lambda w: specs.export(w.source, w.encoder),
    script:
        "../scripts/export_embeddings.py"


rule fit_mil:
    input:
        unpack(mil_inputs),
        patients=PATIENTS,
    output:
        directory("results/{target}/models/{mil}"),
    log:
        "logs/fit_mil/{target}/{mil}.log",
    conda:
        ENVIRONMENT
    threads: needs.threads("fit_mil")
    resources:
        **needs.resources("fit_mil"),
    params:
        spec=lambda w: specs.fit(w.mil, w.target),
        groups=lambda w: Untracked(specs.unlearnt(w.mil)),
        content=lambda w: digest(specs.unlearnt(w.mil).model_dump()),
    script:
        "../scripts/fit_mil.py"


rule score_mil:
    input:
        unpack(lambda w: embeddings_of(w.mil)),
        patients=PATIENTS,
        fits=rules.fit_mil.output[0],
    output:
        patients="results/{target}/scores/{mil}.csv",
        images="results/{target}/image_scores/{mil}.csv",
        apparent="results/{target}/apparent/{mil}.csv",
    log:
        "logs/score_mil/{target}/{mil}.log",
    conda:
        ENVIRONMENT
    threads: needs.threads("score_mil")
    resources:
        **needs.resources("score_mil"),
    params:
        spec=spec_of("score_mil"),
    script:
        "../scripts/score_mil.py"
