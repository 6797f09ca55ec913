EXPORTS = sorted(
    {
        f"results/export/{plan.config.models[name].source[0]}/{specs.encoder_of(name)}"
        for name in specs.encoded
        if plan.config.export_embeddings
    }
)


def embedding_shards(source, encoder):
    if source in specs.sources("features"):
        return shards_of(source)
    return shards_of(source, "results/embeddings/{source}/{encoder}", encoder=encoder)


def embeddings_of(model):
    (source,) = plan.config.models[model].source
    return {
        "files": f"results/sources/{source}.csv",
        "embeddings": embedding_shards(source, specs.encoder_of(model)),
    }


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
        shards=lambda w: embedding_shards(w.source, w.encoder),
    output:
        "results/embeddings/{source}/{encoder}.parquet",
    params:
        spec=spec_of("pool_embeddings"),
    log:
        "logs/pool_embeddings/{source}/{encoder}.log",
    script:
        "../scripts/pool_embeddings.py"


rule export_embeddings:
    input:
        files="results/sources/{source}.csv",
        bags=lambda w: shards_of(w.source),
        shards=lambda w: embedding_shards(w.source, w.encoder),
    output:
        directory("results/export/{source}/{encoder}"),
    params:
        spec=lambda w: specs.export(w.source, w.encoder),
    log:
        "logs/export_embeddings/{source}/{encoder}.log",
    script:
        "../scripts/export_embeddings.py"


def mil_inputs(wildcards):
    model = plan.config.models[wildcards.mil]
    return embeddings_of(wildcards.mil) | {
        "weights": [specs.start_of(wildcards.mil)] if model.encoder else [],
        "parent": parent_of(wildcards.target, wildcards.mil),
        "values": [f"results/features/{model.pretrain}.parquet"] if model.pretrain else [],
    }


rule fit_mil:
    input:
        unpack(mil_inputs),
        patients=PATIENTS,
    output:
        directory("results/{target}/models/{mil}"),
    params:
        spec=lambda w: specs.fit(w.mil, w.target),
        groups=lambda w: Untracked(specs.unlearnt(w.mil)),
        content=lambda w: digest(specs.unlearnt(w.mil).model_dump()),
    log:
        "logs/fit_mil/{target}/{mil}.log",
    threads: lambda w: specs.mil_threads(CORES)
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
    params:
        spec=spec_of("score_mil"),
    log:
        "logs/score_mil/{target}/{mil}.log",
    script:
        "../scripts/score_mil.py"
